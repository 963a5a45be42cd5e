// Treats adapters as wgpu-py does: lists them all, and asks one for everything that it has.
//
// With `probe` it first asks for too much, and with `statistics` it uses what OpenGL lacks.
#include "gpu.h"

int main(int count, char **arguments) {
    instance = wgpuCreateInstance(NULL);
    WGPUAdapter all[16];
    size_t found = wgpuInstanceEnumerateAdapters(instance, NULL, NULL);
    wgpuInstanceEnumerateAdapters(instance, NULL, all);
    for (size_t i = 0; i < found; i++) wgpuAdapterRelease(all[i]);
    WGPURequestAdapterCallbackInfo to_adapter = {.callback = on_adapter, .userdata1 = &adapter};
    wgpuInstanceRequestAdapter(instance, &(WGPURequestAdapterOptions){.backendType = WGPUBackendType_Metal}, to_adapter);
    wgpuInstanceRequestAdapter(instance, &(WGPURequestAdapterOptions){.backendType = WGPUBackendType_Vulkan}, to_adapter);

    WGPUSupportedFeatures features;
    WGPUNativeLimits native = {{.sType = (WGPUSType)WGPUSType_NativeLimits}};
    WGPULimits limits = {.nextInChain = &native.chain};
    wgpuAdapterGetFeatures(adapter, &features);
    wgpuAdapterGetLimits(adapter, &limits);
    int has_statistics = wgpuAdapterHasFeature(adapter, (WGPUFeatureName)WGPUNativeFeature_PipelineStatisticsQuery), natives = 0;
    for (size_t i = 0; i < features.featureCount; i++) natives += features.features[i] > 0x30000;
    printf("%zu adapters, side %u, statistics %d, native features %d\n", found, limits.maxTextureDimension2D, has_statistics, natives > 0);
    WGPUDeviceDescriptor descriptor = {
        .requiredFeatureCount = features.featureCount,
        .requiredFeatures = features.features,
        .requiredLimits = &limits,
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = "uncaptured"},
    };
    WGPURequestDeviceCallbackInfo to_device = {.callback = on_device, .userdata2 = &device};
    if (count == 2 && !strcmp(arguments[1], "probe"))
        wgpuAdapterRequestDevice(adapter, &(WGPUDeviceDescriptor){.requiredLimits = &(WGPULimits){.maxBindGroups = 999}}, to_device);
    wgpuAdapterRequestDevice(adapter, &descriptor, to_device);
    wgpuSupportedFeaturesFreeMembers(features);
    queue = wgpuDeviceGetQueue(device);

    if (count == 2 && !strcmp(arguments[1], "statistics")) {
        WGPUQuerySetDescriptorExtras extras = {{.sType = (WGPUSType)WGPUSType_QuerySetDescriptorExtras}, &(WGPUPipelineStatisticName){0}, 1};
        wgpuDeviceCreateQuerySet(device, &(WGPUQuerySetDescriptor){&extras.chain, .type = (WGPUQueryType)WGPUNativeQueryType_PipelineStatistics, .count = 1});
    }
    WGPUBuffer words = buffer("words", WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, 8, 0);
    wgpuQueueWriteBuffer(queue, words, 0, "12345678", 8);
    wgpuQueueSubmit(queue, 0, NULL);
    checksum(words);
}
