// What main.c needs that is more than a call: adapters, mapped memory, errors, and surfaces without a display.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static WGPUInstance polled_instance;

// The adapters of the latest instance.
static WGPUAdapter found[1024];
static size_t found_count;

// The backend that WGPU_BACKEND or `export --backend` chooses, if any.
static inline WGPUBackendType chosen_backend(void) {
    const char *name = getenv("WGPU_BACKEND") ? getenv("WGPU_BACKEND") : CHOSEN_BACKEND;
    return !strcmp(name, "vulkan") ? WGPUBackendType_Vulkan : !strcmp(name, "gl") ? WGPUBackendType_OpenGL
        : !strcmp(name, "metal") ? WGPUBackendType_Metal : !strcmp(name, "dx12") ? WGPUBackendType_D3D12 : 0;
}

// Whether the program's adapter was on this backend.
static inline int is_recorded_backend(WGPUBackendType backend) {
    const char *name = backend == WGPUBackendType_Vulkan ? "(Vulkan)" : backend == WGPUBackendType_OpenGL ? "(OpenGL)"
        : backend == WGPUBackendType_Metal ? "(Metal)" : backend == WGPUBackendType_D3D12 ? "(D3D12)" : NULL;
    return name && strstr(RECORDED_ADAPTERS, name);
}

// On the recorded backends, unless another is chosen or they have no adapter here.
static inline WGPUInstance create_polled_instance(WGPUInstanceDescriptor const *descriptor) {
    for (int is_on_any = chosen_backend() != 0;; is_on_any = 1) {
        for (WGPUChainedStruct *link = descriptor ? descriptor->nextInChain : NULL; link; link = link->next) {
            if (link->sType != WGPUSType_InstanceExtras) continue;
            WGPUInstanceExtras *extras = (WGPUInstanceExtras *)link;
            if (is_on_any) extras->backends = WGPUInstanceBackend_All;
#ifndef TRUSTED
            // The library checks indirect draws and dispatches, whatever flags the trace gives.
            extras->flags |= WGPUInstanceFlag_ValidationIndirectCall;
#endif
        }
        wgpuInstanceAddRef(polled_instance = wgpuCreateInstance(descriptor));
        found_count = wgpuInstanceEnumerateAdapters(polled_instance, NULL, found);
        if (found_count || is_on_any) return polled_instance;
    }
}
#define wgpuCreateInstance(...) create_polled_instance(__VA_ARGS__)

// It prefers the recorded name, then the recorded backend, then any but OpenGL.
static inline WGPUAdapter nearest_adapter(void) {
    WGPUAdapter nearest = NULL;
    int best = -1;
    for (size_t i = 0; i < found_count; i++) {
        WGPUAdapterInfo info = {0};
        char name[256];
        wgpuAdapterGetInfo(found[i], &info);
        snprintf(name, sizeof name, "%.*s (", (int)info.device.length, info.device.data);
        int likeness = 4 * is_recorded_backend(info.backendType) + 2 * !!strstr(RECORDED_ADAPTERS, name)
            + (info.backendType != WGPUBackendType_OpenGL);
        if (likeness > best && (!chosen_backend() || info.backendType == chosen_backend()))
            nearest = found[i], best = likeness;
        wgpuAdapterInfoFreeMembers(info);
    }
    if (!nearest) fputs("found no adapter to run on\n", stderr), exit(1);
    return nearest;
}

// Fills the list that main.c has made for as many adapters as the program got.
static inline size_t enumerate_adapters(
    size_t count, WGPUInstance instance, WGPUInstanceEnumerateAdapterOptions const *options, WGPUAdapter *list
) {
    for (size_t i = 0; list && i < count; i++) wgpuAdapterAddRef(list[i] = nearest_adapter());
    return count;
}
// Where there is such a list, it hides this one.
static WGPUAdapter adapters[1] __attribute__((unused));
#define wgpuInstanceEnumerateAdapters(...) enumerate_adapters(sizeof adapters / sizeof *adapters, __VA_ARGS__)

// Any adapter stands in for the recorded one until it is asked for a device.
static inline WGPUFuture request_adapter(
    WGPUInstance instance, WGPURequestAdapterOptions const *options, WGPURequestAdapterCallbackInfo callback
) {
    int is_probe = options && options->backendType && !is_recorded_backend(options->backendType);
    return wgpuInstanceRequestAdapter(instance, is_probe ? options : NULL, callback);
}
#define wgpuInstanceRequestAdapter(...) request_adapter(__VA_ARGS__)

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

static int has_left_out;

static inline void leave_out(const char *what) {
    fprintf(stderr, "%s%s", has_left_out++ ? ", " : "note: left out of the request for a device: ", what);
}

// All ones leave a limit to the library.
#define LOWER(limit) if (~wanted->limit && wanted->limit > has->limit) wanted->limit = has->limit, leave_out(#limit)
#define RAISE(limit) if (wanted->limit < has->limit) wanted->limit = has->limit, leave_out(#limit)

static inline void lower_limits(WGPULimits *wanted, const WGPULimits *has) {
    LOWER(maxTextureDimension1D); LOWER(maxTextureDimension2D); LOWER(maxTextureDimension3D);
    LOWER(maxTextureArrayLayers); LOWER(maxBindGroups); LOWER(maxBindGroupsPlusVertexBuffers);
    LOWER(maxBindingsPerBindGroup); LOWER(maxDynamicUniformBuffersPerPipelineLayout);
    LOWER(maxDynamicStorageBuffersPerPipelineLayout); LOWER(maxSampledTexturesPerShaderStage);
    LOWER(maxSamplersPerShaderStage); LOWER(maxStorageBuffersPerShaderStage);
    LOWER(maxStorageTexturesPerShaderStage); LOWER(maxUniformBuffersPerShaderStage);
    LOWER(maxUniformBufferBindingSize); LOWER(maxStorageBufferBindingSize);
    RAISE(minUniformBufferOffsetAlignment); RAISE(minStorageBufferOffsetAlignment);
    LOWER(maxVertexBuffers); LOWER(maxBufferSize); LOWER(maxVertexAttributes);
    LOWER(maxVertexBufferArrayStride); LOWER(maxInterStageShaderVariables);
    LOWER(maxColorAttachments); LOWER(maxColorAttachmentBytesPerSample);
    LOWER(maxComputeWorkgroupStorageSize); LOWER(maxComputeInvocationsPerWorkgroup);
    LOWER(maxComputeWorkgroupSizeX); LOWER(maxComputeWorkgroupSizeY);
    LOWER(maxComputeWorkgroupSizeZ); LOWER(maxComputeWorkgroupsPerDimension);
    LOWER(maxImmediateSize);
}

static inline void lower_native_limits(WGPUNativeLimits *wanted, const WGPUNativeLimits *has) {
    LOWER(maxNonSamplerBindings); LOWER(maxBindingArrayElementsPerShaderStage);
    LOWER(maxBindingArraySamplerElementsPerShaderStage); LOWER(maxMultiviewViewCount);
}

// Takes what the adapter lacks out of a request, whose lists are main.c's own literals.
static inline void grant(WGPUAdapter adapter, WGPUDeviceDescriptor *request) {
    WGPUFeatureName *features = (WGPUFeatureName *)request->requiredFeatures;
    size_t count = 0;
    for (size_t i = 0; i < request->requiredFeatureCount; i++) {
        int is_granted = wgpuAdapterHasFeature(adapter, features[i]);
#ifndef TRUSTED
        is_granted &= features[i] != WGPUNativeFeature_RayQuery && features[i] != WGPUNativeFeature_CooperativeMatrix;
#endif
        char name[32];
        snprintf(name, sizeof name, "feature %#x of api.h", (unsigned)features[i]);
        if (is_granted) features[count++] = features[i];
        else leave_out(name);
    }
    request->requiredFeatureCount = count;
    if (request->requiredLimits) {
        WGPUNativeLimits native = {{.sType = WGPUSType_NativeLimits}};
        WGPULimits has = {.nextInChain = &native.chain};
        wgpuAdapterGetLimits(adapter, &has);
        lower_limits((WGPULimits *)request->requiredLimits, &has);
        for (WGPUChainedStruct *link = request->requiredLimits->nextInChain; link; link = link->next)
            if (link->sType == WGPUSType_NativeLimits) lower_native_limits((WGPUNativeLimits *)link, &native);
    }
    if (has_left_out) fputs("\n", stderr), has_left_out = 0;
}

static inline void relay(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message, void *info, void *unused) {
    WGPURequestDeviceCallbackInfo *own = info;
    if (!device) fprintf(stderr, "the adapter gave no device: %.*s\n", (int)message.length, message.data);
    own->callback(status, device, message, own->userdata1, own->userdata2);
}

// Without handlers, the library aborts at the first error.
static inline WGPUFuture request_device(
    WGPUAdapter adapter, WGPUDeviceDescriptor const *descriptor, WGPURequestDeviceCallbackInfo callback
) {
    WGPUDeviceDescriptor handled = descriptor ? *descriptor : (WGPUDeviceDescriptor){0};
    handled.uncapturedErrorCallbackInfo.callback = print_error;
    handled.deviceLostCallbackInfo.callback = print_loss;
    // A request that was refused must be refused again.
    static const char *granted = RECORDED_GRANTS;
    WGPULimits impossible = {.maxBindGroups = 0xFFFFFFFE};
    adapter = nearest_adapter();
    if (*granted && *granted++ == 'n') handled.requiredLimits = &impossible;
    else grant(adapter, &handled);
    // The library answers before it returns.
    return wgpuAdapterRequestDevice(adapter, &handled, (WGPURequestDeviceCallbackInfo){.callback = relay, .userdata1 = &callback});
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
