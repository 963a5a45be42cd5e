// Each case uses mapped memory in another way, and prints what the device left there.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu.h"
// The shader, once it is compiled.
#include "add.h"

static VkCommandBuffer copying(Gpu *gpu, int queue, int from, int to) {
    VkCommandBuffer commands = begin(gpu, queue);
    PFN_vkCmdCopyBuffer loaded = (PFN_vkCmdCopyBuffer)vkGetDeviceProcAddr(gpu->device, "vkCmdCopyBuffer");
    loaded(commands, gpu->buffers[from], gpu->buffers[to], 1, &(VkBufferCopy){0, 0, SIZE});
    vkEndCommandBuffer(commands);
    return commands;
}

static uint32_t copies(Gpu *gpu) {
    VkCommandBuffer commands = copying(gpu, 0, 0, 1);
    uint32_t sum = 0;
    for (int round = 0; round < 3; round++) {
        gpu->words[0][round * 250] = round + 1;
        submit(gpu, 0, commands);
        finish(gpu);
        sum += gpu->words[1][round * 250];
    }
    return sum;
}

// A shader adds the start of the first buffer to the second. The program also writes to one of them.
static uint32_t add_beside(Gpu *gpu, int written, void (*start)(Gpu *, int, VkCommandBuffer)) {
    VkDevice device = gpu->device;
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding bindings[] = {{0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}, {1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    VkDescriptorBufferInfo buffers[] = {{gpu->buffers[0], 0, VK_WHOLE_SIZE}, {gpu->buffers[1], 0, VK_WHOLE_SIZE}};
    VkShaderModule module;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    vkCreateShaderModule(device, INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, NULL, 0, sizeof add, add), NULL, &module);
    vkCreateDescriptorSetLayout(device, INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 2, bindings), NULL, &set_layout);
    vkCreatePipelineLayout(device, INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &set_layout), NULL, &layout);
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, NULL, 0, VK_SHADER_STAGE_COMPUTE_BIT, module, "main"};
    vkCreateComputePipelines(device, 0, 1, INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, NULL, 0, stage, layout, IGNORED), NULL, &pipeline);
    vkDestroyShaderModule(device, module, NULL);
    vkCreateDescriptorPool(device, INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &(VkDescriptorPoolSize){type, 2}), NULL, &pool);
    vkAllocateDescriptorSets(device, INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1, &set_layout), &set);
    vkUpdateDescriptorSets(device, 1, INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, NULL, set, 0, 0, 2, type, NULL, buffers), 0, NULL);
    VkCommandBuffer commands = begin(gpu, 0);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    vkEndCommandBuffer(commands);

    uint32_t sum = 0;
    gpu->words[0][0] = 5;
    for (int round = 0; round < 3; round++) {
        // It puts back what the sum was before the last round, and prepares a term while work runs.
        gpu->words[1][0] = 0;
        gpu->words[0][1] = gpu->words[written][100];
        start(gpu, 0, commands);
        gpu->words[written][100] = round + 1;
        finish(gpu);
        sum += gpu->words[1][0] + gpu->words[1][1];
    }
    vkDestroyDescriptorPool(device, pool, NULL);
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
    return sum;
}

static uint32_t adds(Gpu *gpu) { return add_beside(gpu, 0, submit); }

static uint32_t shares(Gpu *gpu) { return add_beside(gpu, 1, submit); }

// Times reach mapped memory through a second buffer, beside a number that is always the same.
static uint32_t times(Gpu *gpu) {
    VkQueryPool pool;
    vkCreateQueryPool(gpu->device, INFO(QueryPoolCreateInfo, QUERY_POOL_CREATE_INFO, NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 1), NULL, &pool);
    VkCommandBuffer commands = begin(gpu, 0);
    vkCmdResetQueryPool(commands, pool, 0, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 1, gpu->buffers[0], 0, 8, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    vkCmdCopyBuffer(commands, gpu->buffers[0], gpu->buffers[1], 1, &(VkBufferCopy){0, 0, 8});
    vkCmdFillBuffer(commands, gpu->buffers[1], 8, 4, 7);
    vkEndCommandBuffer(commands);
    submit(gpu, 0, commands);
    while (vkGetFenceStatus(gpu->device, gpu->fence) == VK_NOT_READY) usleep(100);
    vkDestroyQueryPool(gpu->device, pool, NULL);
    return gpu->words[1][2] + (gpu->words[1][0] || gpu->words[1][1]);
}

static VkSemaphore timeline;

static void submit_and_release(Gpu *gpu, int queue, VkCommandBuffer commands) {
    static uint64_t value;
    value++;
    void *values = INFO(TimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &value);
    vkQueueSubmit(gpu->queues[queue], 1, INFO(SubmitInfo, SUBMIT_INFO, values, 1, &timeline, &(uint32_t){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT}, 1, &commands), gpu->fence);
    vkSignalSemaphore(gpu->device, INFO(SemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO, NULL, timeline, value));
}

static uint32_t shares_late(Gpu *gpu) {
    void *type = INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE);
    vkCreateSemaphore(gpu->device, INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, type), NULL, &timeline);
    uint32_t sum = add_beside(gpu, 1, submit_and_release);
    vkDestroySemaphore(gpu->device, timeline, NULL);
    return sum;
}

// Submits a copy that must wait, and only then writes what it copies.
static void *submit_late(void *argument) {
    Gpu *gpu = argument;
    VkCommandBuffer commands = copying(gpu, 0, 0, 1);
    void *values = INFO(TimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &(uint64_t){1}, 1, &(uint64_t){2});
    usleep(50 * 1000);
    vkQueueSubmit(gpu->queues[0], 1, INFO(SubmitInfo, SUBMIT_INFO, values, 1, &timeline, &(uint32_t){VK_PIPELINE_STAGE_TRANSFER_BIT}, 1, &commands, 1, &timeline), 0);
    gpu->words[0][0] = 9;
    vkSignalSemaphore(gpu->device, INFO(SemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO, NULL, timeline, 1));
    return NULL;
}

static uint32_t await_late(Gpu *gpu, int polls) {
    pthread_t thread;
    void *type = INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE);
    vkCreateSemaphore(gpu->device, INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, type), NULL, &timeline);
    pthread_create(&thread, NULL, submit_late, gpu);
    for (uint64_t value = 0; polls && value < 2; usleep(1000)) vkGetSemaphoreCounterValue(gpu->device, timeline, &value);
    if (!polls) vkWaitSemaphores(gpu->device, INFO(SemaphoreWaitInfo, SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &(uint64_t){2}), UINT64_MAX);
    uint32_t copied = gpu->words[1][0];
    pthread_join(thread, NULL);
    vkDeviceWaitIdle(gpu->device);
    vkDestroySemaphore(gpu->device, timeline, NULL);
    return copied;
}

static uint32_t waits(Gpu *gpu) { return await_late(gpu, 0); }

static uint32_t polls(Gpu *gpu) { return await_late(gpu, 1); }

// One queue copies and hands the result to the other. The program waits only for the second.
static uint32_t relays(Gpu *gpu) {
    VkSemaphore copied;
    vkCreateSemaphore(gpu->device, INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO), NULL, &copied);
    VkCommandBuffer commands[] = {begin(gpu, 0), begin(gpu, 1)};
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkBufferMemoryBarrier handover = {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT,
                                      gpu->families[1], gpu->families[0], gpu->buffers[1], 0, SIZE};
    vkCmdCopyBuffer(commands[1], gpu->buffers[0], gpu->buffers[1], 1, &(VkBufferCopy){0, 0, SIZE});
    for (int i = 0; i < 2; i++) vkCmdPipelineBarrier(commands[i], stage, stage, 0, 0, NULL, 1, &handover, 0, NULL);
    vkCmdCopyBuffer(commands[0], gpu->buffers[1], gpu->buffers[2], 1, &(VkBufferCopy){0, 4, 4});
    for (int i = 0; i < 2; i++) vkEndCommandBuffer(commands[i]);
    gpu->words[0][0] = 4;
    vkQueueSubmit(gpu->queues[1], 1, INFO(SubmitInfo, SUBMIT_INFO, NULL, 0, NULL, NULL, 1, &commands[1], 1, &copied), 0);
    vkQueueSubmit(gpu->queues[0], 1, INFO(SubmitInfo, SUBMIT_INFO, NULL, 1, &copied, &stage, 1, &commands[0]), gpu->fence);
    finish(gpu);
    uint32_t relayed = gpu->words[2][1];
    gpu->words[1][0] = 30;
    submit(gpu, 0, copying(gpu, 0, 1, 2));
    finish(gpu);
    vkDestroySemaphore(gpu->device, copied, NULL);
    return relayed + gpu->words[2][0];
}

// It waits for either of two fences, and then puts back a byte that the device has changed.
static uint32_t chooses(Gpu *gpu) {
    VkFence fences[] = {VK_NULL_HANDLE, gpu->fence};
    vkCreateFence(gpu->device, INFO(FenceCreateInfo, FENCE_CREATE_INFO), NULL, &fences[0]);
    gpu->words[0][0] = 3;
    submit(gpu, 0, copying(gpu, 0, 0, 1));
    vkWaitForFences(gpu->device, 2, fences, VK_FALSE, UINT64_MAX);
    vkResetFences(gpu->device, 1, &gpu->fence);
    gpu->words[1][0] = 0;
    submit(gpu, 0, copying(gpu, 0, 1, 2));
    finish(gpu);
    vkDestroyFence(gpu->device, fences[0], NULL);
    return gpu->words[2][0] + 1;
}

// It learns from an event that a copy has ended, and then changes the target.
static uint32_t watches(Gpu *gpu) {
    VkEvent copied;
    vkCreateEvent(gpu->device, INFO(EventCreateInfo, EVENT_CREATE_INFO), NULL, &copied);
    VkCommandBuffer commands = begin(gpu, 0);
    vkCmdFillBuffer(commands, gpu->buffers[1], 0, 4, 5);
    vkCmdSetEvent(commands, copied, VK_PIPELINE_STAGE_TRANSFER_BIT);
    vkEndCommandBuffer(commands);
    vkQueueSubmit(gpu->queues[0], 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), 0);
    while (vkGetEventStatus(gpu->device, copied) == VK_EVENT_RESET) usleep(100);
    gpu->words[1][0]++;
    submit(gpu, 0, copying(gpu, 0, 1, 2));
    finish(gpu);
    vkDestroyEvent(gpu->device, copied, NULL);
    return gpu->words[2][0];
}

// It reads one copy's target while a second copy to it waits for the program.
static uint32_t holds(Gpu *gpu) {
    void *type = INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE);
    vkCreateSemaphore(gpu->device, INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, type), NULL, &timeline);
    VkCommandBuffer second = copying(gpu, 0, 2, 1);
    void *values = INFO(TimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &(uint64_t){1});
    gpu->words[0][0] = 2;
    submit(gpu, 0, copying(gpu, 0, 0, 1));
    vkQueueSubmit(gpu->queues[0], 1, INFO(SubmitInfo, SUBMIT_INFO, values, 1, &timeline, &(uint32_t){VK_PIPELINE_STAGE_TRANSFER_BIT}, 1, &second), 0);
    finish(gpu);
    gpu->words[2][0] = gpu->words[1][0] + 1;
    vkSignalSemaphore(gpu->device, INFO(SemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO, NULL, timeline, 1));
    vkDeviceWaitIdle(gpu->device);
    vkDestroySemaphore(gpu->device, timeline, NULL);
    return gpu->words[1][0];
}

// A shader could draw to this linear image, and a copy of it leaves gaps in which the program writes.
static uint32_t tiles(Gpu *gpu) {
    VkImage image;
    VkDeviceMemory memory;
    VkMemoryRequirements needs;
    uint32_t *texels;
    VkExtent3D extent = {4, 2, 1};
    VkImageUsageFlags usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    vkCreateImage(gpu->device, INFO(ImageCreateInfo, IMAGE_CREATE_INFO, NULL, 0, VK_IMAGE_TYPE_2D, VK_FORMAT_R32_UINT, extent, 1, 1, 1, VK_IMAGE_TILING_LINEAR, usage,
                                    .initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED), NULL, &image);
    vkGetImageMemoryRequirements(gpu->device, image, &needs);
    vkAllocateMemory(gpu->device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, NULL, needs.size), NULL, &memory);
    vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&texels);
    texels[0] = 20;
    vkUnmapMemory(gpu->device, memory);
    vkBindImageMemory(gpu->device, image, memory, 0);
    VkCommandBuffer commands = begin(gpu, 0);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1,
                         INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER, NULL, 0, VK_ACCESS_TRANSFER_READ_BIT, VK_IMAGE_LAYOUT_PREINITIALIZED, VK_IMAGE_LAYOUT_GENERAL, 0, 0, image, {1, 0, 1, 0, 1}));
    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, gpu->buffers[1], 1, &(VkBufferImageCopy){0, 8, 0, {1, 0, 0, 1}, {0}, extent});
    vkEndCommandBuffer(commands);
    submit(gpu, 0, commands);
    gpu->words[1][5] = 1;
    finish(gpu);
    submit(gpu, 0, copying(gpu, 0, 1, 2));
    finish(gpu);
    vkDestroyImage(gpu->device, image, NULL);
    vkFreeMemory(gpu->device, memory, NULL);
    return gpu->words[2][0] + gpu->words[2][5];
}

static char *guarded;

static void open_guard(int signal) { mprotect(guarded, 1, PROT_WRITE); }

// The kernel writes to the mapping, the program handles a fault, and the memory is unmapped before the work.
static uint32_t reads(Gpu *gpu) {
    signal(SIGSEGV, open_guard);
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)guarded = 1;
    if (read(open("/proc/self/exe", O_RDONLY), gpu->words[0], 4) != 4) exit(1);
    vkUnmapMemory(gpu->device, gpu->memory);
    submit(gpu, 0, copying(gpu, 0, 0, 1));
    finish(gpu);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, gpu->buffers[1], &needs);
    uint32_t *copy;
    vkMapMemory(gpu->device, gpu->memory, needs.alignment + SIZE, 4, 0, (void **)&copy);
    return *copy;
}

static void *copy_alone(void *sum) {
    Gpu gpu = open_gpu();
    *(uint32_t *)sum = copies(&gpu);
    close_gpu(&gpu);
    return NULL;
}

static uint32_t forgets(Gpu *gpu) {
    uint32_t sum;
    clearenv();
    setenv("NODEVICE_SELECT", "1", 1);
    copy_alone(&sum);
    return sum;
}

static uint32_t races(Gpu *gpu) {
    pthread_t thread;
    uint32_t other;
    pthread_create(&thread, NULL, copy_alone, &other);
    uint32_t own = copies(gpu);
    pthread_join(thread, NULL);
    return own + other;
}

static uint32_t crashes(Gpu *gpu) {
    vkGetBufferMemoryRequirements(gpu->device, VK_NULL_HANDLE, NULL);
    return 0;
}

// Nothing ever signals the fence.
static uint32_t hangs(Gpu *gpu) {
    alarm(1);
    return vkWaitForFences(gpu->device, 1, &gpu->fence, VK_TRUE, UINT64_MAX);
}

int main(int count, char **arguments) {
#define CASE(name) if (!strcmp(arguments[1], #name)) printf("%u\n", name(&gpu));
    Gpu gpu = open_gpu();
    CASE(copies) CASE(adds) CASE(times) CASE(waits) CASE(polls) CASE(relays) CASE(chooses)
    CASE(watches) CASE(holds) CASE(tiles) CASE(reads) CASE(races) CASE(shares)
    CASE(shares_late) CASE(forgets) CASE(crashes) CASE(hangs)
    close_gpu(&gpu);
}
