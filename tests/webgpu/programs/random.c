// Makes calls that its seed picks, many of them invalid, and prints all that it is told.
#include "gpu.h"

enum { COUNT = 4, SIZE = 256 };

static struct { WGPUBuffer handle; WGPUMapMode mapped; } buffers[COUNT];
static unsigned seed;

static unsigned pick(unsigned below) { return rand_r(&seed) % below; }

// Mostly a size or an offset that is valid.
static size_t amount(void) { return pick(8) ? pick(SIZE / 16) * 8 : pick(2 * SIZE); }

static void on_map(WGPUMapAsyncStatus status, WGPUStringView message, void *index, void *mode) {
    printf("mapped %ld: %d\n", (long)index, status);
    if (status == WGPUMapAsyncStatus_Success) buffers[(long)index].mapped = (long)mode;
}

static void on_done(WGPUQueueWorkDoneStatus status, WGPUStringView message, void *step, void *unused) {
    printf("done %ld\n", (long)step);
}

static void create(long index) {
    WGPUBufferUsage usages[] = {WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc,
                                WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst};
    int is_mapped = !pick(3);
    buffers[index].handle = buffer(pick(2) ? "random" : NULL, usages[pick(3)], SIZE, is_mapped);
    buffers[index].mapped = is_mapped ? WGPUMapMode_Write : 0;
}

static void use_mapping(long index) {
    size_t offset = pick(SIZE / 16) * 8, size = 8 + pick(SIZE / 16) * 8;
    uint8_t *bytes = wgpuBufferGetMappedRange(buffers[index].handle, offset, size);
    if (buffers[index].mapped == WGPUMapMode_Write) memset(bytes, pick(256), size);
    printf("bytes %d %d\n", bytes[0], bytes[size - 1]);
}

static void step(long number, WGPUTexture image) {
    static uint8_t data[4 * SIZE];
    long index = pick(COUNT), mode = 1 + pick(2);
    WGPUBuffer one = buffers[index].handle, other = buffers[pick(COUNT)].handle;
    memset(data, pick(256), sizeof data);
    switch (pick(12)) {
    case 0: wgpuBufferRelease(one); wgpuDevicePoll(device, 1, NULL); create(index); break;
    case 1: wgpuQueueWriteBuffer(queue, one, amount(), data, amount()); break;
    case 2: case 3:
        wgpuBufferMapAsync(one, mode, 0, SIZE, (WGPUBufferMapCallbackInfo){.callback = on_map, .userdata1 = (void *)index, .userdata2 = (void *)mode});
        wgpuDevicePoll(device, 1, NULL);
        break;
    // The library aborts if there is no mapping, which ends some runs.
    case 4: case 5: if (buffers[index].mapped || !pick(60)) use_mapping(index); break;
    case 6: wgpuBufferUnmap(one); buffers[index].mapped = 0; break;
    case 7: if (!pick(4)) wgpuBufferDestroy(one), buffers[index].mapped = 0; break;
    case 8:
        wgpuQueueOnSubmittedWorkDone(queue, (WGPUQueueWorkDoneCallbackInfo){.callback = on_done, .userdata1 = (void *)number});
        wgpuDevicePoll(device, 1, NULL);
        break;
    case 9:
        wgpuQueueWriteTexture(queue, &(WGPUTexelCopyTextureInfo){.texture = image}, data, pick(sizeof data),
                              &(WGPUTexelCopyBufferLayout){amount(), 1 + pick(48), pick(9) ? 1 + pick(6) : ~1u}, &(WGPUExtent3D){pick(5), pick(5), pick(3)});
        break;
    case 10: wgpuBufferAddRef(other); printf("size %lu\n", wgpuBufferGetSize(other)); wgpuBufferRelease(other); break;
    case 11: if (!pick(4)) printf("image %x\n", texture_checksum(image, (WGPUExtent3D){4, 4, 2})); break;
    }
}

int main(int count, char **arguments) {
    setbuf(stdout, NULL);
    seed = atoi(arguments[1]);
    start(0, NULL);
    WGPUTexture image = texture("image", WGPUTextureUsage_CopyDst | WGPUTextureUsage_CopySrc, WGPUTextureFormat_RGBA8Unorm, (WGPUExtent3D){4, 4, 2});
    for (long i = 0; i < COUNT; i++) create(i);
    for (long i = 0; i < 300; i++) step(i, image);
    if (pick(2)) {
        wgpuDeviceDestroy(device);
        wgpuDevicePoll(device, 1, NULL);
    }
    for (long i = 0; i < COUNT; i++) wgpuBufferUnmap(buffers[i].handle);
    return pick(4);
}
