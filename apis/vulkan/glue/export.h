// Stands in for a window with plain images, and writes and reads mapped memory, as replay does.
#pragma once
#include <stdio.h>
#include <stdlib.h>

// An extension's function, which the loader need not export.
#define LOADED(name) ((__typeof__(name) *)vkGetInstanceProcAddr(last_instance, #name))
static VkInstance last_instance;

enum { MOST_DEVICES = 16, MOST_SWAPCHAINS = 256, MOST_IMAGES = 64 };

static struct gpu { VkDevice device; VkQueue queue; uint32_t family; VkPhysicalDeviceMemoryProperties memory; } gpus[MOST_DEVICES];
static struct swapchain { VkDevice device; VkImageCreateInfo info; VkImage images[MOST_IMAGES], bound[MOST_IMAGES]; VkDeviceMemory memory[MOST_IMAGES]; } swapchains[MOST_SWAPCHAINS];

static inline struct gpu *gpu_of(VkDevice device) {
    struct gpu *gpu = gpus;
    while (gpu->device != device && gpu < gpus + MOST_DEVICES - 1) gpu++;
    return gpu;
}

static inline VkResult create_instance(const VkInstanceCreateInfo *info, const void *unused, VkInstance *instance) {
    VkResult result = vkCreateInstance(info, NULL, instance);
    last_instance = *instance;
    return result;
}

static inline void describeDevice(VkPhysicalDevice physical, const void *properties, const void *memory, uint32_t count, const void *families) {}

static inline VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, const void *unused, VkDevice *device) {
    VkResult result = vkCreateDevice(physical, info, NULL, device);
    if (result != VK_SUCCESS) return result;
    struct gpu *gpu = gpu_of(NULL);
    gpu->device = *device;
    vkGetPhysicalDeviceMemoryProperties(physical, &gpu->memory);
    gpu->family = info->pQueueCreateInfos->queueFamilyIndex;
    if (!info->pQueueCreateInfos->flags) vkGetDeviceQueue(*device, gpu->family, 0, &gpu->queue);
    return result;
}

static inline void destroy_device(VkDevice device, const void *unused) {
    gpu_of(device)->device = NULL;
    vkDestroyDevice(device, NULL);
}

// All memory that can be mapped, newest first. It starts as zeros, and stays mapped.
static struct mapping { VkDevice device; VkDeviceMemory memory; char *start; struct mapping *older; } *mappings;

static inline struct mapping *mapping_of(VkDeviceMemory memory) {
    struct mapping *mapping = mappings;
    while (mapping->memory != memory) mapping = mapping->older;
    return mapping;
}

#define WHOLE(memory) 1, &(VkMappedMemoryRange){VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL, memory, 0, UINT64_MAX}

static inline VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info, const void *unused, VkDeviceMemory *memory) {
    enum { HOST_VISIBLE = 2 };
    VkResult result = vkAllocateMemory(device, info, NULL, memory);
    void *start;
    if (result == VK_SUCCESS && gpu_of(device)->memory.memoryTypes[info->memoryTypeIndex].propertyFlags & HOST_VISIBLE &&
        vkMapMemory(device, *memory, 0, UINT64_MAX, 0, &start) == VK_SUCCESS) {
        __builtin_memset(start, 0, info->allocationSize);
        vkFlushMappedMemoryRanges(device, WHOLE(*memory));
        struct mapping *mapping = malloc(sizeof *mapping);
        *mapping = (struct mapping){device, *memory, start, mappings};
        mappings = mapping;
    }
    return result;
}

static inline void writeMemory(VkDeviceMemory memory, uint64_t offset, uint64_t size, const void *data) {
    struct mapping *mapping = mapping_of(memory);
    __builtin_memcpy(mapping->start + offset, data, size);
    vkFlushMappedMemoryRanges(mapping->device, WHOLE(memory));
}

static inline void readMemory(VkDeviceMemory memory, uint64_t offset, uint64_t size, void *data) {
    struct mapping *mapping = mapping_of(memory);
    vkInvalidateMappedMemoryRanges(mapping->device, WHOLE(memory));
    __builtin_memcpy(data, mapping->start + offset, size);
}

static inline VkResult create_surface(VkInstance instance, const void *info, const void *unused, VkSurfaceKHR *surface) {
    *surface = 1;
    return VK_SUCCESS;
}

static inline VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info, const void *unused, VkSwapchainKHR *made) {
    enum { WANTS_MUTABLE_FORMAT = 4, MUTABLE_FORMAT_AND_EXTENDED_USAGE = 0x108, TRANSFER_SOURCE = 1 };
    for (*made = 1; swapchains[*made].info.sType; ++*made)
        if (*made == MOST_SWAPCHAINS - 1) return VK_ERROR_OUT_OF_HOST_MEMORY;
    swapchains[*made].device = device;
    swapchains[*made].info = (VkImageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = info->flags & WANTS_MUTABLE_FORMAT ? MUTABLE_FORMAT_AND_EXTENDED_USAGE : 0,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = info->imageFormat,
        .extent = {info->imageExtent.width, info->imageExtent.height, 1},
        .mipLevels = 1,
        .arrayLayers = info->imageArrayLayers,
        .samples = 1,
        .usage = info->imageUsage | TRANSFER_SOURCE,
    };
    return VK_SUCCESS;
}

static inline VkDeviceMemory memory_for(VkDevice device, VkImage image) {
    VkMemoryRequirements needs;
    VkDeviceMemory memory;
    vkGetImageMemoryRequirements(device, image, &needs);
    vkAllocateMemory(device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, __builtin_ctz(needs.memoryTypeBits)}, NULL, &memory);
    return memory;
}

static inline VkResult list_images(VkDevice device, VkSwapchainKHR number, uint32_t *count, VkImage *images) {
    struct swapchain *swapchain = &swapchains[number];
    for (uint32_t i = 0; images && i < *count && i < MOST_IMAGES; i++) {
        if (!swapchain->images[i]) {
            vkCreateImage(device, &swapchain->info, NULL, &swapchain->images[i]);
            vkBindImageMemory(device, swapchain->images[i], swapchain->memory[i] = memory_for(device, swapchain->images[i]), 0);
        }
        images[i] = swapchain->images[i];
    }
    return VK_SUCCESS;
}

static inline void *find_link(const void *chain, VkStructureType tag) {
    const struct link { VkStructureType tag; const struct link *next; } *link = chain;
    while (link && link->tag != tag) link = link->next;
    return (void *)link;
}

// An image that is made to be bound to a swapchain's becomes a plain one, with memory of its own.

static inline VkResult create_image(VkDevice device, const VkImageCreateInfo *info, const void *unused, VkImage *image) {
    enum { TRANSFER_SOURCE = 1 };
    VkImageCreateInfo plain = *info;
    VkImageSwapchainCreateInfoKHR *shown = find_link(info->pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR);
    if (shown) shown->swapchain = 0, plain.usage |= TRANSFER_SOURCE;
    return vkCreateImage(device, &plain, NULL, image);
}

static inline VkResult bind_images(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos) {
    VkResult result = VK_SUCCESS;
    for (const VkBindImageMemoryInfo *it = infos; it < infos + count && result == VK_SUCCESS; it++) {
        VkBindImageMemorySwapchainInfoKHR *place = find_link(it->pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
        if (place && place->swapchain) swapchains[place->swapchain].bound[place->imageIndex] = it->image;
        result = place && place->swapchain ? vkBindImageMemory(device, it->image, memory_for(device, it->image), 0) : vkBindImageMemory2(device, 1, it);
    }
    return result;
}

static inline void destroy_swapchain(VkDevice device, VkSwapchainKHR number, const void *unused) {
    vkDeviceWaitIdle(device);
    for (int i = 0; i < MOST_IMAGES; i++) {
        vkDestroyImage(device, swapchains[number].images[i], NULL);
        vkFreeMemory(device, swapchains[number].memory[i], NULL);
    }
    swapchains[number] = (struct swapchain){0};
}

// Later calls name the recorded image, so all that is left is to signal that it is ready.
static inline VkResult acquire(VkDevice device, VkSwapchainKHR number, uint64_t timeout, VkSemaphore semaphore, VkFence fence, uint32_t *index) {
    VkSubmitInfo work = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = semaphore != 0, .pSignalSemaphores = &semaphore};
    return vkQueueSubmit(gpu_of(device)->queue, 1, &work, fence);
}

static inline VkResult acquire2(VkDevice device, const VkAcquireNextImageInfoKHR *info, uint32_t *index) {
    return acquire(device, info->swapchain, 0, info->semaphore, info->fence, index);
}

// Copies an image that is being presented to the start of some memory that can be mapped.
static inline VkDeviceMemory download(struct gpu *gpu, VkImage image, VkExtent3D extent) {
    enum { TRANSFER_TARGET = 2, HOST_VISIBLE = 2, COLOUR = 1, ALL_COMMANDS = 0x10000, ANY_ACCESS = 0x18000 };
    VkDevice device = gpu->device;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkMemoryRequirements needs;
    VkCommandPool pool;
    VkCommandBuffer commands;
    vkCreateBuffer(device, &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, NULL, 0, 4ull * extent.width * extent.height, TRANSFER_TARGET}, NULL, &buffer);
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1 && gpu->memory.memoryTypes[type].propertyFlags & HOST_VISIBLE)) type++;
    allocate_memory(device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, type}, NULL, &memory);
    vkBindBufferMemory(device, buffer, memory, 0);
    vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL, 0, gpu->family}, NULL, &pool);
    vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool, 0, 1}, &commands);
    vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
    VkImageLayout layouts[] = {VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
    for (int back = 0; back < 2; back++) {
        VkImageMemoryBarrier change = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, NULL, ANY_ACCESS, ANY_ACCESS, layouts[back], layouts[!back], 0, 0, image, {COLOUR, 0, 1, 0, 1}};
        if (back) vkCmdCopyImageToBuffer(commands, image, layouts[1], buffer, 1, &(VkBufferImageCopy){.imageSubresource = {COLOUR, 0, 0, 1}, .imageExtent = extent});
        vkCmdPipelineBarrier(commands, ALL_COMMANDS, ALL_COMMANDS, 0, 0, NULL, 0, NULL, 1, &change);
    }
    vkEndCommandBuffer(commands);
    vkDeviceWaitIdle(device);
    vkQueueSubmit(gpu->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands}, 0);
    vkDeviceWaitIdle(device);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    return memory;
}

// Writes a frame with 8 bits a channel to the folder that the variable FRAMES names, as a PPM file.
static inline void save_frame(struct swapchain *swapchain, uint32_t index) {
    static int count;
    VkFormat format = swapchain->info.format;
    VkExtent3D extent = swapchain->info.extent;
    int red = format == VK_FORMAT_B8G8R8A8_UNORM || format == VK_FORMAT_B8G8R8A8_SRGB ? 2 : 0;
    if (!getenv("FRAMES") || !(red || format == VK_FORMAT_R8G8B8A8_UNORM || format == VK_FORMAT_R8G8B8A8_SRGB)) return;
    char path[4096];
    snprintf(path, sizeof path, "%s/frame-%05d.ppm", getenv("FRAMES"), count++);
    FILE *file = fopen(path, "wb");
    if (!file) perror(path), exit(1);
    VkDeviceMemory memory = download(gpu_of(swapchain->device), swapchain->bound[index] ?: swapchain->images[index], extent);
    vkInvalidateMappedMemoryRanges(swapchain->device, WHOLE(memory));
    fprintf(file, "P6 %u %u 255\n", extent.width, extent.height);
    char *pixel = mapping_of(memory)->start;
    for (uint64_t left = (uint64_t)extent.width * extent.height; left; left--, pixel += 4) fwrite((char[]){pixel[red], pixel[1], pixel[2 - red]}, 3, 1, file);
    fclose(file);
    vkFreeMemory(swapchain->device, memory, NULL);
}

static inline VkResult present(VkQueue queue, const VkPresentInfoKHR *info) {
    enum { ALL_COMMANDS = 0x10000 };
    uint32_t stages[info->waitSemaphoreCount + 1];
    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++) stages[i] = ALL_COMMANDS;
    VkSubmitInfo work = {VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, info->waitSemaphoreCount, info->pWaitSemaphores, stages};
    VkResult result = vkQueueSubmit(queue, 1, &work, 0);
    save_frame(&swapchains[info->pSwapchains[0]], info->pImageIndices[0]);
    return result;
}

#define vkCreateInstance create_instance
#define vkCreateDevice create_device
#define vkDestroyDevice destroy_device
#define vkCreateImage create_image
#define vkBindImageMemory2 bind_images
#define vkAllocateMemory allocate_memory
#define vkCreateXlibSurfaceKHR create_surface
#define vkCreateXcbSurfaceKHR create_surface
#define vkCreateWaylandSurfaceKHR create_surface
#define vkCreateHeadlessSurfaceEXT create_surface
#define vkCreateSwapchainKHR create_swapchain
#define vkGetSwapchainImagesKHR list_images
#define vkDestroySwapchainKHR destroy_swapchain
#define vkAcquireNextImageKHR acquire
#define vkAcquireNextImage2KHR acquire2
#define vkQueuePresentKHR present
