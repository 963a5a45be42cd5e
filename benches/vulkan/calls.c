// Encodes one kind of command many times, and prints the nanoseconds of this thread's CPU time that each took.
#include <string.h>
#include <time.h>

// GFXReconstruct follows such a pointer.
#define IGNORED NULL
#include "gpu.h"

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

enum { BATCH = 3000 };

int main(int count, char **arguments) {
    Gpu gpu = open_gpu();
    VkDevice device = gpu.device;
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 64};
    vkCreateDescriptorSetLayout(device, INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1, &binding), NULL, &set_layout);
    vkCreatePipelineLayout(device, INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &set_layout, 1, &constants), NULL, &layout);
    vkCreateDescriptorPool(device, INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &(VkDescriptorPoolSize){type, 1}), NULL, &pool);
    vkAllocateDescriptorSets(device, INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1, &set_layout), &set);

    int batches = atoi(arguments[2]) / BATCH;
    uint32_t random = 1, words[16] = {0};
    double total = 0;
    VkCommandBuffer commands = begin(&gpu, 0);
#define TIME(name, ...)                                       \
    if (!strcmp(arguments[1], #name)) {                       \
        double start = now();                                 \
        for (int i = 0; i < BATCH; i++) {                     \
            uint32_t n = (random = random * 1664525 + 1013904223) >> 24; \
            words[i % 16] = n;                                \
            name(commands, __VA_ARGS__);                      \
        }                                                     \
        total += now() - start;                               \
    }
    for (int batch = 0; batch < batches; batch++) {
        TIME(vkCmdDraw, n, 1, n / 4, 0)
        TIME(vkCmdBindVertexBuffers, 0, 2, gpu.buffers, (VkDeviceSize[]){4 * n, 0})
        TIME(vkCmdBindDescriptorSets, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 1, &(uint32_t){256 * n})
        TIME(vkCmdSetViewport, 0, 1, &(VkViewport){n, 0, 256, 256, 0, 1})
        TIME(vkCmdPushConstants, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof words, words)
        TIME(vkCmdCopyBuffer, gpu.buffers[0], gpu.buffers[1], 1, &(VkBufferCopy){4 * n, 0, 64})
        TIME(vkCmdPipelineBarrier, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 1,
             INFO(BufferMemoryBarrier, BUFFER_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT, ~0u, ~0u, gpu.buffers[0], n, 64), 0, NULL)
        vkEndCommandBuffer(commands);
        vkResetCommandPool(device, gpu.pools[0], 0);
        vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO));
    }
    printf("%f\n", total / batches / BATCH);
}
