// Cases in which a recorder could crash the program, or keep more than it should.
#include <pthread.h>
#include <unistd.h>

#include "gpu.h"

static void on_ready(WGPUMapAsyncStatus status, WGPUStringView message, void *ready, void *unused) {
    *(_Atomic int *)ready = 1;
}

static void map(WGPUBuffer mappable, WGPUMapMode mode, size_t size) {
    _Atomic int ready = 0;
    wgpuBufferMapAsync(mappable, mode, 0, size, (WGPUBufferMapCallbackInfo){.callback = on_ready, .userdata1 = (void *)&ready});
    while (!ready) wgpuDevicePoll(device, 1, NULL);
}

static void on_threads(int count, void *(*work)(void *)) {
    pthread_t threads[count];
    for (long i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void unmap_after(void (*end)(WGPUDevice)) {
    WGPUBuffer large = buffer("large", WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc, 64 << 20, 1);
    *(char *)wgpuBufferGetMappedRange(large, 0, 64 << 20) = 1;
    end(device);
    wgpuInstanceProcessEvents(instance);
    wgpuBufferUnmap(large);
}

static void destroy_and_wait(WGPUDevice doomed) {
    wgpuDeviceDestroy(doomed);
    wgpuDevicePoll(doomed, 1, NULL);
}

static void destroys_device(void) { unmap_after(destroy_and_wait); }
static void releases_device(void) { unmap_after(wgpuDeviceRelease); }

static WGPUBuffer shared;
static pthread_barrier_t all;

static void *unmap_or_destroy(void *thread) {
    pthread_barrier_wait(&all);
    if (thread) usleep(1000), wgpuBufferDestroy(shared), wgpuDevicePoll(device, 1, NULL);
    else wgpuBufferUnmap(shared);
    return NULL;
}

static void ignore_error(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView message, void *a, void *b) {}

static void destroys_meanwhile(void) {
    shared = buffer("large", WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc, 64 << 20, 1);
    wgpuBufferGetMappedRange(shared, 0, 64 << 20);
    pthread_barrier_init(&all, NULL, 2);
    wgpuDevicePushErrorScope(device, WGPUErrorFilter_Validation);
    on_threads(2, unmap_or_destroy);
    wgpuDevicePopErrorScope(device, (WGPUPopErrorScopeCallbackInfo){.callback = ignore_error});
}

// Two layers of two rows of four texels, amid bytes that are not uploaded.
static void uploads_rows(void) {
    static char atlas[512];
    memset(atlas, '!', sizeof atlas);
    for (int row = 0; row < 4; row++) memset(atlas + 8 + row / 2 * 96 + row % 2 * 32, 1 + row, 16);
    WGPUExtent3D size = {4, 2, 2};
    WGPUTexture tiles = texture("tiles", WGPUTextureUsage_CopyDst | WGPUTextureUsage_CopySrc, WGPUTextureFormat_RGBA8Unorm, size);
    wgpuQueueWriteTexture(queue, &(WGPUTexelCopyTextureInfo){.texture = tiles}, atlas, sizeof atlas, &(WGPUTexelCopyBufferLayout){8, 32, 3}, &size);
    printf("%x\n", texture_checksum(tiles, size));
}

static void overlaps_ranges(void) {
    WGPUBuffer twice = buffer("twice", WGPUBufferUsage_MapRead, 64, 1);
    memset(wgpuBufferGetMappedRange(twice, 16, 32), 1, 32);
    memset(wgpuBufferGetMappedRange(twice, 0, 24), 2, 24);
    wgpuBufferUnmap(twice);
    printf("%x\n", checksum(twice));
}

static void remaps(void) {
    WGPUBuffer ring = buffer("ring", WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc, 16 << 20, 0);
    for (long i = 0; i < 20; i++) {
        map(ring, WGPUMapMode_Write, 16 << 20);
        *(long *)wgpuBufferGetMappedRange(ring, 0, 16 << 20) = i;
        wgpuBufferUnmap(ring);
    }
}

static void *ask_and_wait(void *thread) {
    wgpuBufferGetSize(shared);
    pthread_barrier_wait(&all);
    return NULL;
}

static void crowds(void) {
    shared = buffer("shared", WGPUBufferUsage_CopyDst, 16, 0);
    pthread_barrier_init(&all, NULL, 1000);
    on_threads(1000, ask_and_wait);
}

static void *write_and_read(void *thread) {
    WGPUBuffer own = buffer("own", WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, 16, 0);
    for (long i = 0; i < 100; i++) {
        wgpuQueueWriteBuffer(queue, shared, 0, (long[]){(long)thread, i}, 16);
        WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
        wgpuCommandEncoderCopyBufferToBuffer(encoder, shared, 0, own, 0, 16);
        submit(encoder);
        map(own, WGPUMapMode_Read, 16);
        wgpuBufferGetConstMappedRange(own, 0, 16);
        wgpuBufferUnmap(own);
    }
    return NULL;
}

static void races(void) {
    shared = buffer("shared", WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst, 16, 0);
    on_threads(4, write_and_read);
}

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"destroys_device", destroys_device},
        {"releases_device", releases_device},
        {"destroys_meanwhile", destroys_meanwhile},
        {"uploads_rows", uploads_rows},
        {"overlaps_ranges", overlaps_ranges},
        {"remaps", remaps},
        {"crowds", crowds},
        {"races", races},
    };
    start(0, NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count == 2 && !strcmp(arguments[1], cases[i].name)) return cases[i].run(), 0;
    return 2;
}
