// A layer that makes lavapipe look like a discrete GPU, and ends a program that does not treat it as one.
//
// Family 0 can only copy, and family 1 can do everything. Memory of type 0 cannot be mapped, and that of type 1 can.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

enum { ALIGNMENT = 4096 };

static PFN_vkGetInstanceProcAddr find_in_instance;
static PFN_vkGetDeviceProcAddr find_in_device;
static VkDeviceMemory unmappable;
static VkCommandPool copying_pool;
static VkCommandBuffer copying_commands;

// The loader gives the next layer's functions only while an object is being made.
#define PHYSICALS(DO) DO(vkGetPhysicalDeviceProperties) DO(vkGetPhysicalDeviceFeatures2) \
    DO(vkGetPhysicalDeviceQueueFamilyProperties) DO(vkGetPhysicalDeviceMemoryProperties) DO(vkCreateDevice)
#define LOGICALS(DO) DO(vkGetDeviceQueue) DO(vkCreateCommandPool) DO(vkAllocateCommandBuffers) DO(vkCmdBindPipeline) DO(vkAllocateMemory) \
    DO(vkMapMemory) DO(vkGetBufferMemoryRequirements) DO(vkBindBufferMemory) DO(vkGetImageMemoryRequirements)
#define DECLARE(name) static PFN_##name next_##name;
#define FIND_PHYSICAL(name) next_##name = (PFN_##name)find_in_instance(*made, #name);
#define FIND_LOGICAL(name) next_##name = (PFN_##name)find_in_device(*made, #name);
#define NEXT(name) next_##name
PHYSICALS(DECLARE) LOGICALS(DECLARE)

static void *loader_link(const void *chain, VkStructureType tag) {
    VkLayerInstanceCreateInfo *link = (void *)chain;
    while (link->sType != tag || link->function != VK_LAYER_LINK_INFO) link = (void *)link->pNext;
    return link;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *made) {
    VkLayerInstanceCreateInfo *link = loader_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    find_in_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateInstance)find_in_instance(NULL, "vkCreateInstance"))(info, allocator, made);
    PHYSICALS(FIND_PHYSICAL)
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator, VkDevice *made) {
    VkLayerDeviceCreateInfo *link = loader_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    find_in_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkDeviceQueueCreateInfo queue = *info->pQueueCreateInfos;
    VkDeviceCreateInfo real = *info;
    queue.queueFamilyIndex = 0, real.queueCreateInfoCount = 1, real.pQueueCreateInfos = &queue;
    VkResult result = NEXT(vkCreateDevice)(physical, &real, allocator, made);
    LOGICALS(FIND_LOGICAL)
    return result;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *out) {
    NEXT(vkGetPhysicalDeviceProperties)(physical, out);
    strcpy(out->deviceName, "another device");
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *out) {
    NEXT(vkGetPhysicalDeviceFeatures2)(physical, out);
    VkPhysicalDeviceVulkan12Features *link = out->pNext;
    if (getenv("NO_TIMELINES") && link && link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) link->timelineSemaphore = 0;
}

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *out) {
    *count = 2;
    if (!out) return;
    NEXT(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &(uint32_t){1}, out);
    out[1] = out[0], out[0].queueFlags = VK_QUEUE_TRANSFER_BIT;
}

static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties *out) {
    NEXT(vkGetPhysicalDeviceMemoryProperties)(physical, out);
    out->memoryTypeCount = 2;
    out->memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    out->memoryTypes[1].propertyFlags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

static void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    NEXT(vkGetDeviceQueue)(device, 0, 0, queue);
}

static VkResult CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info, const VkAllocationCallbacks *allocator, VkCommandPool *made) {
    VkResult result = NEXT(vkCreateCommandPool)(device, &(VkCommandPoolCreateInfo){info->sType, NULL, info->flags, 0}, allocator, made);
    if (info->queueFamilyIndex == 0) copying_pool = *made;
    return result;
}

static VkResult AllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *made) {
    VkResult result = NEXT(vkAllocateCommandBuffers)(device, info, made);
    if (info->commandPool == copying_pool) copying_commands = *made;
    return result;
}

static void CmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
    assert(commands != copying_commands);
    NEXT(vkCmdBindPipeline)(commands, point, pipeline);
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *allocator, VkDeviceMemory *made) {
    VkResult result = NEXT(vkAllocateMemory)(device, &(VkMemoryAllocateInfo){info->sType, info->pNext, info->allocationSize, 0}, allocator, made);
    if (info->memoryTypeIndex == 0) unmappable = *made;
    else if (unmappable == *made) unmappable = VK_NULL_HANDLE;
    return result;
}

static VkResult MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size, VkMemoryMapFlags flags, void **start) {
    assert(memory != unmappable);
    return NEXT(vkMapMemory)(device, memory, offset, size, flags, start);
}

static void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
    NEXT(vkGetBufferMemoryRequirements)(device, buffer, needs);
    needs->alignment = ALIGNMENT, needs->memoryTypeBits = 3;
}

static VkResult BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    assert(offset % ALIGNMENT == 0);
    return NEXT(vkBindBufferMemory)(device, buffer, memory, offset);
}

static void GetImageMemoryRequirements(VkDevice device, VkImage image, VkMemoryRequirements *needs) {
    NEXT(vkGetImageMemoryRequirements)(device, image, needs);
    needs->size += ALIGNMENT, needs->memoryTypeBits = 3;
}

#define OWN(function) if (!strcmp(name, "vk" #function)) return (PFN_vkVoidFunction)function;

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    OWN(GetDeviceProcAddr) OWN(GetDeviceQueue) OWN(CreateCommandPool) OWN(AllocateCommandBuffers) OWN(CmdBindPipeline)
    OWN(AllocateMemory) OWN(MapMemory) OWN(GetBufferMemoryRequirements) OWN(BindBufferMemory) OWN(GetImageMemoryRequirements)
    return find_in_device(device, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance handle, const char *name) {
    OWN(GetInstanceProcAddr) OWN(GetDeviceProcAddr) OWN(CreateInstance) OWN(CreateDevice) OWN(GetPhysicalDeviceProperties)
    OWN(GetPhysicalDeviceFeatures2) OWN(GetPhysicalDeviceQueueFamilyProperties) OWN(GetPhysicalDeviceMemoryProperties)
    return find_in_instance ? find_in_instance(handle, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *offer) {
    offer->loaderLayerInterfaceVersion = 2;
    offer->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    offer->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    return VK_SUCCESS;
}
