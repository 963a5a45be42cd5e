// What the C programs share: a device, a triangle and a way to read a buffer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wgpu.h"

#define TEXT(text) ((WGPUStringView){text, WGPU_STRLEN})

static WGPUInstance instance;
static WGPUAdapter adapter;
static WGPUDevice device;
static WGPUQueue queue;

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter found, WGPUStringView message, void *to, void *unused) {
    *(WGPUAdapter *)to = found;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice found, WGPUStringView message, void *unused, void *to) {
    *(WGPUDevice *)to = found;
}

static void on_error(WGPUDevice const *source, WGPUErrorType type, WGPUStringView message, void *prefix, void *unused) {
    printf("%s %d\n", (char *)prefix, type);
}

static void start(size_t feature_count, const WGPUFeatureName *features) {
    WGPUInstanceExtras extras = {{.sType = (WGPUSType)WGPUSType_InstanceExtras}, .backends = WGPUInstanceBackend_Vulkan};
    instance = wgpuCreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    wgpuInstanceRequestAdapter(instance, NULL, (WGPURequestAdapterCallbackInfo){.callback = on_adapter, .userdata1 = &adapter});
    WGPUDeviceDescriptor descriptor = {
        .requiredFeatureCount = feature_count,
        .requiredFeatures = features,
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = "uncaptured"},
    };
    wgpuAdapterRequestDevice(adapter, &descriptor, (WGPURequestDeviceCallbackInfo){.callback = on_device, .userdata2 = &device});
    queue = wgpuDeviceGetQueue(device);
}

static WGPUBuffer buffer(const char *label, WGPUBufferUsage usage, uint64_t size, WGPUBool is_mapped) {
    return wgpuDeviceCreateBuffer(device, &(WGPUBufferDescriptor){NULL, TEXT(label), usage, size, is_mapped});
}

static WGPUTexture texture(const char *label, WGPUTextureUsage usage, WGPUTextureFormat format, WGPUExtent3D size) {
    WGPUTextureDescriptor descriptor = {NULL, TEXT(label), usage, WGPUTextureDimension_2D, size, format, 1, 1};
    return wgpuDeviceCreateTexture(device, &descriptor);
}

static WGPURenderPipeline triangle(WGPUTextureFormat format, WGPUPipelineLayout layout) {
    WGPUShaderSourceWGSL source = {{.sType = WGPUSType_ShaderSourceWGSL}, TEXT(
        "@vertex fn vs(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {\n"
        "    return vec4f(f32(i % 2) - 0.5, f32(i / 2) - 0.5, 0, 1);\n"
        "}\n"
        "@fragment fn fs() -> @location(0) vec4f { return vec4f(1, 0.5, 0, 1); }\n")};
    WGPUShaderModule module = wgpuDeviceCreateShaderModule(device, &(WGPUShaderModuleDescriptor){&source.chain});
    WGPUColorTargetState target = {.format = format, .writeMask = WGPUColorWriteMask_All};
    return wgpuDeviceCreateRenderPipeline(device, &(WGPURenderPipelineDescriptor){
        .layout = layout,
        .vertex = {.module = module, .entryPoint = {"vs and more", 2}},
        .primitive = {.topology = WGPUPrimitiveTopology_TriangleList},
        .multisample = {.count = 1, .mask = ~0u},
        .fragment = &(WGPUFragmentState){.module = module, .entryPoint = TEXT(NULL), .targetCount = 1, .targets = &target},
    });
}

static WGPURenderPassEncoder begin_pass(WGPUCommandEncoder encoder, WGPUTextureView view, double blue) {
    WGPURenderPassColorAttachment color = {NULL, view, WGPU_DEPTH_SLICE_UNDEFINED, NULL, WGPULoadOp_Clear, WGPUStoreOp_Store, {0, 0, blue, 1}};
    return wgpuCommandEncoderBeginRenderPass(encoder, &(WGPURenderPassDescriptor){.colorAttachmentCount = 1, .colorAttachments = &color});
}

static void submit(WGPUCommandEncoder encoder) {
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, NULL);
    wgpuQueueSubmit(queue, 1, &commands);
    wgpuCommandBufferRelease(commands);
    wgpuCommandEncoderRelease(encoder);
}

// Reads and unmaps from inside the callback.
static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *readable, void *sum) {
    const uint8_t *bytes = wgpuBufferGetConstMappedRange(readable, 0, WGPU_WHOLE_MAP_SIZE);
    for (uint64_t i = 0, size = wgpuBufferGetSize(readable); i < size; i++) *(uint32_t *)sum = *(uint32_t *)sum * 31 + bytes[i];
    wgpuBufferUnmap(readable);
}

static uint32_t checksum(WGPUBuffer readable) {
    uint32_t sum = 0;
    WGPUBufferMapCallbackInfo callback = {.callback = on_mapped, .userdata1 = readable, .userdata2 = &sum};
    wgpuBufferMapAsync(readable, WGPUMapMode_Read, 0, wgpuBufferGetSize(readable), callback);
    wgpuDevicePoll(device, 1, NULL);
    return sum;
}

static uint32_t texture_checksum(WGPUTexture source, WGPUExtent3D size) {
    WGPUBuffer pixels = buffer("pixels", WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, 256 * size.height * size.depthOrArrayLayers, 0);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    WGPUTexelCopyBufferInfo to = {{0, 256, size.height}, pixels};
    wgpuCommandEncoderCopyTextureToBuffer(encoder, &(WGPUTexelCopyTextureInfo){.texture = source}, &to, &size);
    submit(encoder);
    uint32_t sum = checksum(pixels);
    wgpuBufferRelease(pixels);
    return sum;
}
