// What main.c needs that is more than a call: mapped memory, errors, and surfaces without a display.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static WGPUInstance polled_instance;

static inline WGPUInstance create_polled_instance(WGPUInstanceDescriptor const *descriptor) {
    WGPUInstance instance = wgpuCreateInstance(descriptor);
    wgpuInstanceAddRef(instance);
    return polled_instance = instance;
}
#define wgpuCreateInstance(...) create_polled_instance(__VA_ARGS__)

#undef POLL
#define POLL() wgpuInstanceProcessEvents(polled_instance)

static inline void print_error(WGPUDevice const *device, WGPUErrorType type, WGPUStringView message, void *a, void *b) {
    fprintf(stderr, "error: %.*s\n", (int)message.length, message.data);
}

// Without a handler, the library aborts at the first error.
static inline WGPUFuture request_device(
    WGPUAdapter adapter, WGPUDeviceDescriptor const *descriptor, WGPURequestDeviceCallbackInfo callback
) {
    WGPUDeviceDescriptor handled = descriptor ? *descriptor : (WGPUDeviceDescriptor){0};
    handled.uncapturedErrorCallbackInfo.callback = print_error;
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
};

static inline void configure_offscreen(WGPUSurface surface, WGPUSurfaceConfiguration const *config) {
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
    frame->texture = wgpuDeviceCreateTexture(surface->device, &surface->frame);
}

#define wgpuInstanceCreateSurface(...) calloc(1, sizeof(struct WGPUSurfaceImpl))
#define wgpuSurfaceConfigure(...) configure_offscreen(__VA_ARGS__)
#define wgpuSurfaceGetCurrentTexture(...) next_offscreen(__VA_ARGS__)
#define wgpuSurfacePresent(surface) (void)(surface)
#define wgpuSurfaceUnconfigure(surface) (void)(surface)
#define wgpuSurfaceRelease(surface) free(surface)
