// Copies the first half of some memory that stays mapped to its second half.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { HALF = 1 << 16 };

static VkDevice open_device(VkInstance *instance) {
    uint32_t count = 1;
    VkPhysicalDevice physical;
    VkDevice device;
    vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL, instance);
    vkEnumeratePhysicalDevices(*instance, &count, NULL);
    count = 1;
    vkEnumeratePhysicalDevices(*instance, &count, &physical);
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    vkCreateDevice(physical, &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, NULL, 0, 1, &queue}, NULL, &device);
    return device;
}

static void *copy(void *sum) {
    VkInstance instance;
    VkDevice device = open_device(&instance);
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);

    VkBuffer buffers[2];
    VkDeviceMemory memory;
    VkMemoryRequirements needs;
    unsigned char *bytes;
    vkAllocateMemory(device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, 2 * HALF}, NULL, &memory);
    for (int i = 0; i < 2; i++) {
        VkBufferUsageFlags usage = i ? VK_BUFFER_USAGE_TRANSFER_DST_BIT : VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
        vkCreateBuffer(device, &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, NULL, 0, HALF, usage}, NULL, &buffers[i]);
        vkGetBufferMemoryRequirements(device, buffers[i], &needs);
        vkBindBufferMemory(device, buffers[i], memory, i * HALF);
    }
    vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&bytes);

    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}, NULL, &pool);
    vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool, 0, 1}, &commands);
    vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
    PFN_vkCmdCopyBuffer loaded = (PFN_vkCmdCopyBuffer)vkGetDeviceProcAddr(device, "vkCmdCopyBuffer");
    loaded(commands, buffers[0], buffers[1], 1, &(VkBufferCopy){0, 0, HALF});
    vkEndCommandBuffer(commands);
    vkCreateFence(device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence);

    for (int round = 0; round < 3; round++) {
        bytes[round * 1000] = round + 1;
        vkQueueSubmit(queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands}, fence);
        while (vkWaitForFences(device, 1, &fence, VK_TRUE, 1000 * 1000 * 1000) == VK_TIMEOUT) {}
        vkResetFences(device, 1, &fence);
        *(int *)sum += bytes[HALF + round * 1000];
    }
    vkDestroyFence(device, fence, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    for (int i = 0; i < 2; i++) vkDestroyBuffer(device, buffers[i], NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return NULL;
}

int main(int count, char **arguments) {
    int sums[2] = {0};
    VkInstance instance;
    pthread_t thread;
    int has_thread = !strcmp(arguments[1], "race");
    if (!strcmp(arguments[1], "crashes")) vkGetBufferMemoryRequirements(open_device(&instance), VK_NULL_HANDLE, NULL);
    if (has_thread) pthread_create(&thread, NULL, copy, &sums[1]);
    if (!strcmp(arguments[1], "threads")) pthread_create(&thread, NULL, copy, &sums[1]), pthread_join(thread, NULL);
    copy(&sums[0]);
    if (has_thread) pthread_join(thread, NULL);
    printf("%d %d\n", sums[0], sums[1]);
}
