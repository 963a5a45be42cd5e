// A device with some memory that stays mapped, in which three buffers lie side by side.
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define INFO(Type, TAG, ...) &(Vk##Type){VK_STRUCTURE_TYPE_##TAG, __VA_ARGS__}

// What a program may leave in a pointer or a handle that Vulkan ignores.
#ifndef IGNORED
#define IGNORED ((void *)0x5ca1ab1e)
#endif

enum { BUFFERS = 3, WORDS = 1 << 14, SIZE = 4 * WORDS };

typedef struct {
    VkInstance instance;
    VkDevice device;
    // One that can compute, and the first that can copy. They may be the same.
    uint32_t families[2];
    VkQueue queues[2];
    VkCommandPool pools[2];
    VkDeviceMemory memory;
    VkBuffer buffers[BUFFERS];
    uint32_t (*words)[WORDS];
    VkFence fence;
} Gpu;

static Gpu open_gpu(void) {
    Gpu gpu = {0};
    VkPhysicalDevice physical;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = &application), NULL, &gpu.instance);
    uint32_t count;
    vkEnumeratePhysicalDevices(gpu.instance, &count, NULL);
    vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &physical);

    VkQueueFamilyProperties families[8];
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, NULL);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (!(families[gpu.families[0]].queueFlags & VK_QUEUE_COMPUTE_BIT)) gpu.families[0]++;
    VkDeviceQueueCreateInfo queues[2];
    float priority = 1;
    for (int i = 0; i < 2; i++)
        queues[i] = *INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, NULL, 0, gpu.families[i], 1, &priority);
    void *features = INFO(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = 1);
    vkCreateDevice(physical, INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, features, 0, gpu.families[0] ? 2 : 1, queues), NULL, &gpu.device);
    for (int i = 0; i < 2; i++) {
        vkGetDeviceQueue(gpu.device, gpu.families[i], 0, &gpu.queues[i]);
        vkCreateCommandPool(gpu.device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, NULL, 0, gpu.families[i]), NULL, &gpu.pools[i]);
    }

    VkPhysicalDeviceMemoryProperties memory;
    VkMemoryRequirements needs;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    uint32_t type = 0;
    while (!(memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) type++;
    for (int i = 0; i < BUFFERS; i++) {
        VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
        vkCreateBuffer(gpu.device, INFO(BufferCreateInfo, BUFFER_CREATE_INFO, NULL, 0, SIZE, usage), NULL, &gpu.buffers[i]);
        vkGetBufferMemoryRequirements(gpu.device, gpu.buffers[i], &needs);
    }
    // The first buffer starts as near to the start as it may, but not there.
    vkAllocateMemory(gpu.device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, NULL, needs.alignment + BUFFERS * SIZE, type), NULL, &gpu.memory);
    for (int i = 0; i < BUFFERS; i++) vkBindBufferMemory(gpu.device, gpu.buffers[i], gpu.memory, needs.alignment + i * SIZE);
    vkMapMemory(gpu.device, gpu.memory, needs.alignment, VK_WHOLE_SIZE, 0, (void **)&gpu.words);
    for (int i = 0; i < BUFFERS * WORDS; i++) gpu.words[i / WORDS][i % WORDS] = 0;
    vkCreateFence(gpu.device, INFO(FenceCreateInfo, FENCE_CREATE_INFO), NULL, &gpu.fence);
    return gpu;
}

static void close_gpu(Gpu *gpu) {
    vkDeviceWaitIdle(gpu->device);
    vkDestroyFence(gpu->device, gpu->fence, NULL);
    for (int i = 0; i < 2; i++) vkDestroyCommandPool(gpu->device, gpu->pools[i], NULL);
    for (int i = 0; i < BUFFERS; i++) vkDestroyBuffer(gpu->device, gpu->buffers[i], NULL);
    vkFreeMemory(gpu->device, gpu->memory, NULL);
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

static VkCommandBuffer begin(Gpu *gpu, int queue) {
    VkCommandBuffer commands;
    vkAllocateCommandBuffers(gpu->device, INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, NULL, gpu->pools[queue], 0, 1), &commands);
    vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .pInheritanceInfo = IGNORED));
    return commands;
}

static void submit(Gpu *gpu, int queue, VkCommandBuffer commands) {
    vkQueueSubmit(gpu->queues[queue], 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), gpu->fence);
}

// Its time runs out, or does not, by chance.
static void finish(Gpu *gpu) {
    while (vkWaitForFences(gpu->device, 1, &gpu->fence, VK_TRUE, 20 * 1000) == VK_TIMEOUT) {}
    vkResetFences(gpu->device, 1, &gpu->fence);
}
