// Programs whose replay or export is easy to get wrong, each named by an argument.
#include <X11/Xlib.h>

#include "gpu.h"

static const WGPUBufferUsage READABLE = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;

static void on_lost(WGPUDevice const *source, WGPUDeviceLostReason reason, WGPUStringView message, void *a, void *b) {
    puts("lost");
}

static void lost(void) {
    WGPUDeviceDescriptor descriptor = {.deviceLostCallbackInfo = {.callback = on_lost}, .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = "uncaptured"}};
    wgpuAdapterRequestDevice(adapter, &descriptor, (WGPURequestDeviceCallbackInfo){.callback = on_device, .userdata2 = &device});
    wgpuDeviceDestroy(device);
    wgpuDevicePoll(device, 1, NULL);
    buffer("after", WGPUBufferUsage_CopyDst, 16, 0);
}

// With no handler, the library aborts at the first error.
static void unhandled(void) {
    wgpuAdapterRequestDevice(adapter, NULL, (WGPURequestDeviceCallbackInfo){.callback = on_device, .userdata2 = &device});
    buffer("unusable", 0, 16, 0);
}

static void copy_cleared(WGPUColor colour, WGPUTextureFormat format, const char *label, WGPUBuffer to) {
    WGPUExtent3D size = {1, 1, 1};
    WGPUTexture image = texture(label, WGPUTextureUsage_RenderAttachment | WGPUTextureUsage_CopySrc, format, size);
    WGPURenderPassColorAttachment target = {NULL, wgpuTextureCreateView(image, NULL), WGPU_DEPTH_SLICE_UNDEFINED, NULL, WGPULoadOp_Clear, WGPUStoreOp_Store, colour};
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, &(WGPUCommandEncoderDescriptor){.label = TEXT(label)});
    wgpuRenderPassEncoderEnd(wgpuCommandEncoderBeginRenderPass(encoder, &(WGPURenderPassDescriptor){.colorAttachmentCount = 1, .colorAttachments = &target}));
    wgpuCommandEncoderCopyTextureToBuffer(encoder, &(WGPUTexelCopyTextureInfo){.texture = image}, &(WGPUTexelCopyBufferInfo){{0, 256, 1}, to}, &size);
    submit(encoder);
}

// One buffer is read with timestamps in it, and then with a pixel in their place.
static void reused(void) {
    WGPUQuerySet queries = wgpuDeviceCreateQuerySet(device, &(WGPUQuerySetDescriptor){.type = WGPUQueryType_Timestamp, .count = 2});
    WGPUBuffer resolved = buffer("resolved", WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc, 16, 0);
    WGPUBuffer staging = buffer("staging", READABLE, 256, 0);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    WGPUComputePassDescriptor descriptor = {.timestampWrites = &(WGPUPassTimestampWrites){NULL, queries, 0, 1}};
    wgpuComputePassEncoderEnd(wgpuCommandEncoderBeginComputePass(encoder, &descriptor));
    wgpuCommandEncoderResolveQuerySet(encoder, queries, 0, 2, resolved, 0);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, resolved, 0, staging, 0, 16);
    submit(encoder);
    checksum(staging);
    copy_cleared((WGPUColor){1, 2, 3, 4}, WGPUTextureFormat_RGBA32Float, "pixel", staging);
    checksum(staging);
}

static void readbacks(void) {
    WGPUBuffer words = buffer("words", READABLE, 16, 0);
    for (int i = 0; i < 100; i++) checksum(words);
}

static void many_objects(void) {
    buffer("one", WGPUBufferUsage_CopyDst, 16, 0);
    for (int i = 0; i < 50000; i++) wgpuDeviceCreateBindGroupLayout(device, &(WGPUBindGroupLayoutDescriptor){.label = TEXT("layout")});
}

// Of the two ways to make the submission abort, the one with an invalid buffer needs fewer calls.
static void destroyed(void) {
    WGPUBuffer mesh = buffer("mesh", WGPUBufferUsage_CopySrc, 64, 1), cache = buffer("cache", WGPUBufferUsage_CopyDst, 64, 0);
    wgpuBufferUnmap(mesh);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, mesh, 0, cache, 0, 64);
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, NULL);
    wgpuBufferDestroy(cache);
    wgpuQueueSubmit(queue, 1, &commands);
}

// The instance has no flags, so this dispatch past the device's limit runs unchecked.
static void indirect(void) {
    WGPUShaderSourceWGSL source = {{.sType = WGPUSType_ShaderSourceWGSL}, TEXT(
        "@group(0) @binding(0) var<storage, read_write> ran: u32; @compute @workgroup_size(1) fn main() { ran = 1; }")};
    WGPUShaderModule module = wgpuDeviceCreateShaderModule(device, &(WGPUShaderModuleDescriptor){&source.chain});
    WGPUComputePipeline pipeline = wgpuDeviceCreateComputePipeline(device, &(WGPUComputePipelineDescriptor){.compute = {.module = module, .entryPoint = TEXT("main")}});
    WGPUBuffer ran = buffer("ran", WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc, 4, 0), out = buffer("out", READABLE, 4, 0);
    WGPUBuffer counts = buffer("counts", WGPUBufferUsage_Indirect | WGPUBufferUsage_CopyDst, 12, 0);
    wgpuQueueWriteBuffer(queue, counts, 0, (uint32_t[]){65536, 1, 1}, 12);
    WGPUBindGroupDescriptor group = {.layout = wgpuComputePipelineGetBindGroupLayout(pipeline, 0), .entryCount = 1, .entries = &(WGPUBindGroupEntry){.buffer = ran, .size = 4}};
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(encoder, NULL);
    wgpuComputePassEncoderSetPipeline(pass, pipeline);
    wgpuComputePassEncoderSetBindGroup(pass, 0, wgpuDeviceCreateBindGroup(device, &group), 0, NULL);
    wgpuComputePassEncoderDispatchWorkgroupsIndirect(pass, counts, 0);
    wgpuComputePassEncoderEnd(pass);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, ran, 0, out, 0, 4);
    submit(encoder);
    checksum(out);
}

// Every label once, in random company and with random numbers that are hard to write down.
static void awkward(unsigned seed) {
    static const char *labels[] = {
        "index", "stdin", "errno", "size_t", "uint8_t", "offsetof", "free", "random", "int", "linux", "main", "result",
        "hash", "surfaces", "request_device", "wgpuQueueSubmit", "NULL", "the_device", "device", "9", "", "\"", "\\", "?\?/",
        "*/", "%s%n", "\n#error", "\xc3\xa9", "\xe9\xa1\xb6", "../up", "$(shell false)",
    };
    static const uint64_t numbers[] = {
        0xfff8000000000000, 0x7ff8000000000000, 0x7ffc123400000000, 0x7ff0000000000000, 0xfff0000000000000,
        0x8000000000000000, 1, 0x36a0000000000000, 0x47efffffe0000000, 0x3fb999999999999a,
    };
    enum { LABELS = sizeof labels / sizeof *labels };
    srand(seed);
    for (int i = 0; i < LABELS; i++) {
        uint64_t bits[4];
        for (int j = 0; j < 4; j++) bits[j] = rand() % 6 ? numbers[rand() % 10] : (uint64_t)rand() << 33 ^ rand();
        WGPUColor colour;
        memcpy(&colour, bits, sizeof colour);
        WGPUBuffer out = buffer(labels[i], READABLE, 256, 0);
        char data[48];
        for (int j = 0; j < 48; j++) data[j] = rand();
        wgpuQueueWriteBuffer(queue, out, 16, data, rand() % 12 * 4 + 4);
        copy_cleared(colour, WGPUTextureFormat_RGBA32Float, labels[rand() % LABELS], out);
        checksum(out);
        if (rand() % 2) wgpuBufferRelease(out);
    }
}

static void misuse_window(const char *how) {
    Display *display = XOpenDisplay(NULL);
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 64, 48, 0, 0, 0);
    XMapWindow(display, window);
    WGPUSurfaceSourceXlibWindow source = {{.sType = WGPUSType_SurfaceSourceXlibWindow}, display, window};
    WGPUSurface surface = wgpuInstanceCreateSurface(instance, &(WGPUSurfaceDescriptor){&source.chain});
    WGPUSurfaceConfiguration config = {NULL, device, WGPUTextureFormat_BGRA8Unorm, WGPUTextureUsage_RenderAttachment, 64, 48, .presentMode = WGPUPresentMode_Fifo};
    wgpuSurfaceConfigure(surface, &config);
    WGPUSurfaceTexture frame = {0};
    wgpuSurfaceGetCurrentTexture(surface, &frame);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    if (!strcmp(how, "copy")) {
        WGPUTexelCopyBufferInfo to = {{0, 256, 1}, buffer("out", READABLE, 256, 0)};
        wgpuCommandEncoderCopyTextureToBuffer(encoder, &(WGPUTexelCopyTextureInfo){.texture = frame.texture}, &to, &(WGPUExtent3D){1, 1, 1});
        wgpuCommandEncoderFinish(encoder, NULL);
    } else if (!strcmp(how, "present")) {
        wgpuRenderPassEncoderEnd(begin_pass(encoder, wgpuTextureCreateView(frame.texture, NULL), 1));
        wgpuSurfacePresent(surface);
        submit(encoder);
    } else {
        wgpuTextureAddRef(frame.texture);
        wgpuTextureRelease(frame.texture);
        if (!strcmp(how, "discard")) wgpuTextureRelease(frame.texture);
        wgpuSurfaceConfigure(surface, &config);
    }
}

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"lost", lost}, {"reused", reused}, {"readbacks", readbacks}, {"destroyed", destroyed}, {"indirect", indirect},
        {"unhandled", unhandled}, {"many_objects", many_objects},
    };
    start(1, &(WGPUFeatureName){WGPUFeatureName_TimestampQuery});
    if (count == 3 && !strcmp(arguments[1], "awkward")) return awkward(atoi(arguments[2])), 0;
    if (count == 3 && !strcmp(arguments[1], "window")) return misuse_window(arguments[2]), 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count == 2 && !strcmp(arguments[1], cases[i].name)) return cases[i].run(), 0;
    return 2;
}
