// The awkward things that programs do, each named by an argument.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu.h"

static uint32_t copied_checksum(WGPUBuffer source) {
    WGPUBuffer out = buffer("out", WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, wgpuBufferGetSize(source), 0);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, source, 0, out, 0, wgpuBufferGetSize(source));
    submit(encoder);
    return checksum(out);
}

static void on_writable(WGPUMapAsyncStatus status, WGPUStringView message, void *a, void *b) {}

static void mappings(void) {
    WGPUBuffer staging = buffer("staging", WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc, 64, 1);
    char *whole = wgpuBufferGetMappedRange(staging, 0, WGPU_WHOLE_MAP_SIZE), *part = wgpuBufferGetMappedRange(staging, 8, 16);
    memset(whole, 1, 64), memset(part, 2, 8);
    wgpuBufferUnmap(staging);
    printf("%08x\n", copied_checksum(staging));
    wgpuBufferMapAsync(staging, WGPUMapMode_Write, 16, 32, (WGPUBufferMapCallbackInfo){.callback = on_writable});
    wgpuDevicePoll(device, 1, NULL);
    memset(wgpuBufferGetMappedRange(staging, 24, 8), 3, 4);
    wgpuBufferUnmap(staging);
    wgpuBufferAddRef(staging);
    wgpuBufferRelease(staging);
    printf("%08x\n", copied_checksum(staging));
    wgpuBufferRelease(staging);
}

// Only the 200 bytes that the upload uses can be read, of the megabyte that it claims.
static void upload(void) {
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *data = pages + 4096 - 200;
    mprotect(pages + 4096, 4096, PROT_NONE);
    for (int i = 0; i < 200; i++) data[i] = i;
    WGPUExtent3D size = {5, 3, 2};
    WGPUTexture target = texture("target", WGPUTextureUsage_CopyDst | WGPUTextureUsage_CopySrc, WGPUTextureFormat_RGBA8Unorm, size);
    wgpuQueueWriteTexture(queue, &(WGPUTexelCopyTextureInfo){.texture = target}, data, 1 << 20, &(WGPUTexelCopyBufferLayout){12, 28, 4}, &size);
    printf("%08x\n", texture_checksum(target, size));
    wgpuQueueWriteBuffer(queue, buffer("words", WGPUBufferUsage_CopyDst, 64, 0), 0, data, 16);
}

static void on_popped(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView message, void *a, void *b) {
    printf("popped %d\n", type);
}

static void errors(void) {
    mappings();
    WGPUBuffer small = buffer("small", WGPUBufferUsage_CopyDst, 4, 0);
    for (size_t size = 4; size <= 8; size += 4) {
        wgpuDevicePushErrorScope(device, WGPUErrorFilter_Validation);
        wgpuQueueWriteBuffer(queue, small, 0, "12345678", size);
        wgpuDevicePopErrorScope(device, (WGPUPopErrorScopeCallbackInfo){.callback = on_popped});
    }
    buffer("unusable", WGPUBufferUsage_MapRead | WGPUBufferUsage_Storage, 4, 0);
}

static void timestamps(void) {
    WGPUQuerySet queries = wgpuDeviceCreateQuerySet(device, &(WGPUQuerySetDescriptor){.type = WGPUQueryType_Timestamp, .count = 2});
    WGPUBuffer resolved = buffer("resolved", WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc, 16, 0);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    WGPUComputePassDescriptor descriptor = {.timestampWrites = &(WGPUPassTimestampWrites){NULL, queries, 0, 1}};
    wgpuComputePassEncoderEnd(wgpuCommandEncoderBeginComputePass(encoder, &descriptor));
    wgpuCommandEncoderResolveQuerySet(encoder, queries, 0, 2, resolved, 0);
    submit(encoder);
    copied_checksum(resolved);
}

static void unknown_extension(void) {
    WGPUChainedStruct unknown = {.sType = 0x7777};
    wgpuDeviceCreateSampler(device, &(WGPUSamplerDescriptor){.nextInChain = &unknown, .label = TEXT("after"), .lodMaxClamp = 1, .maxAnisotropy = 1});
}

static void forks(void) {
    if (!fork()) exit(0);
    wait(NULL);
    mappings();
}

static void aborts(void) { wgpuBufferGetMappedRange(buffer("unmapped", WGPUBufferUsage_MapRead, 4, 0), 0, 4); }

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"mappings", mappings}, {"upload", upload}, {"errors", errors}, {"timestamps", timestamps},
        {"unknown_extension", unknown_extension}, {"forks", forks}, {"aborts", aborts},
    };
    start(1, &(WGPUFeatureName){WGPUFeatureName_TimestampQuery});
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count == 2 && !strcmp(arguments[1], cases[i].name)) return cases[i].run(), 0;
    return 2;
}
