// What main.c needs that is more than a call: mapped memory, errors, and surfaces without a display.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static WGPUInstance polled_instance;

static inline WGPUInstance create_polled_instance(WGPUInstanceDescriptor const *descriptor) {
#ifndef TRUSTED
    // The library checks indirect draws and dispatches, whatever flags the trace gives.
    for (WGPUChainedStruct *link = descriptor ? descriptor->nextInChain : NULL; link; link = link->next)
        if (link->sType == WGPUSType_InstanceExtras)
            ((WGPUInstanceExtras *)link)->flags |= WGPUInstanceFlag_ValidationIndirectCall;
#endif
    WGPUInstance instance = wgpuCreateInstance(descriptor);
    wgpuInstanceAddRef(instance);
    return polled_instance = instance;
}
#define wgpuCreateInstance(...) create_polled_instance(__VA_ARGS__)

#ifndef TRUSTED
#define wgpuDeviceCreateShaderModuleTrusted(device, ...) checked_module(device, __VA_ARGS__)
static inline WGPUShaderModule checked_module(WGPUDevice device, WGPUShaderModuleDescriptor const *descriptor, uint64_t checks) {
    return wgpuDeviceCreateShaderModule(device, descriptor);
}
#endif

#undef POLL
#define POLL() wgpuInstanceProcessEvents(polled_instance)

static inline void print_error(WGPUDevice const *device, WGPUErrorType type, WGPUStringView message, void *a, void *b) {
    fprintf(stderr, "error: %.*s\n", (int)message.length, message.data);
}

static inline void print_loss(WGPUDevice const *device, WGPUDeviceLostReason reason, WGPUStringView message, void *a, void *b) {
    fprintf(stderr, "the device was lost: %.*s\n", (int)message.length, message.data);
}

// Without handlers, the library aborts at the first error.
static inline WGPUFuture request_device(
    WGPUAdapter adapter, WGPUDeviceDescriptor const *descriptor, WGPURequestDeviceCallbackInfo callback
) {
    WGPUDeviceDescriptor handled = descriptor ? *descriptor : (WGPUDeviceDescriptor){0};
    handled.uncapturedErrorCallbackInfo.callback = print_error;
    handled.deviceLostCallbackInfo.callback = print_loss;
    return wgpuAdapterRequestDevice(adapter, &handled, callback);
}
#define wgpuAdapterRequestDevice(...) request_device(__VA_ARGS__)

static inline void readMapped(WGPUBuffer buffer, size_t offset, void *data, size_t size) {
    memcpy(data, wgpuBufferGetConstMappedRange(buffer, offset, size), size);
}

static inline void writeMapped(WGPUBuffer buffer, size_t offset, void const *data, size_t size) {
    memcpy(wgpuBufferGetMappedRange(buffer, offset, size), data, size);
}

// A surface is only its configuration, and each frame is drawn to a texture of its own.
struct WGPUSurfaceImpl {
    WGPUDevice device;
    WGPUTextureDescriptor frame;
    // The frame that has been neither presented nor released, and the references to it.
    WGPUTexture current;
    int references;
    WGPUSurface next;
};

static WGPUSurface surfaces;

static inline WGPUSurface create_offscreen(void) {
    WGPUSurface surface = calloc(1, sizeof *surface);
    surface->next = surfaces;
    return surfaces = surface;
}

static inline WGPUTexture count_reference(WGPUTexture texture, int change) {
    for (WGPUSurface surface = surfaces; surface; surface = surface->next)
        if (surface->current == texture && (surface->references += change) == 0) surface->current = NULL;
    return texture;
}

static inline void configure_offscreen(WGPUSurface surface, WGPUSurfaceConfiguration const *config) {
    if (surface->current) {
        fputs("a surface's texture must be presented or released before it is configured again\n", stderr);
        abort();
    }
    void *formats = NULL;
    wgpuDeviceAddRef(surface->device = config->device);
    surface->frame = (WGPUTextureDescriptor){
        .usage = config->usage,
        .dimension = WGPUTextureDimension_2D,
        .size = {config->width, config->height, 1},
        .format = config->format,
        .mipLevelCount = 1,
        .sampleCount = 1,
        .viewFormatCount = config->viewFormatCount,
        .viewFormats = kept(&formats, config->viewFormats, config->viewFormatCount * sizeof *config->viewFormats),
    };
}

static inline void next_offscreen(WGPUSurface surface, WGPUSurfaceTexture *frame) {
    frame->texture = surface->current = wgpuDeviceCreateTexture(surface->device, &surface->frame);
    surface->references = 1;
}

// A window's texture cannot be used once it has been presented.
static inline void present_offscreen(WGPUSurface surface) {
    if (surface->current) wgpuTextureDestroy(surface->current);
    surface->current = NULL;
}

#define wgpuInstanceCreateSurface(...) create_offscreen()
#define wgpuSurfaceConfigure(...) configure_offscreen(__VA_ARGS__)
#define wgpuSurfaceGetCurrentTexture(...) next_offscreen(__VA_ARGS__)
#define wgpuSurfacePresent(surface) present_offscreen(surface)
#define wgpuSurfaceUnconfigure(surface) (void)((surface)->current = NULL)
#define wgpuSurfaceAddRef(surface) (void)(surface)
#define wgpuSurfaceRelease(surface) (void)(surface)
#define wgpuTextureAddRef(texture) wgpuTextureAddRef(count_reference(texture, 1))
#define wgpuTextureRelease(texture) wgpuTextureRelease(count_reference(texture, -1))
