// Encodes passes of 1,000 draws, each after a bind if asked, and prints the nanoseconds that a draw
// took: on the clock, and on all processors together. Nothing is submitted, so the GPU adds no noise.
#include <malloc.h>
#include <time.h>

#include "gpu.h"

static double nanoseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **arguments) {
    int passes = atoi(arguments[1]) / 1000, binds = atoi(arguments[2]);
    start(0, NULL);
    WGPUTextureFormat format = WGPUTextureFormat_RGBA8Unorm;
    WGPUTextureView view = wgpuTextureCreateView(texture("target", WGPUTextureUsage_RenderAttachment, format, (WGPUExtent3D){4, 4, 1}), NULL);
    WGPUBindGroupLayoutEntry slot = {.visibility = WGPUShaderStage_Vertex, .buffer = {NULL, WGPUBufferBindingType_Uniform, 1}};
    WGPUBindGroupLayout layout = wgpuDeviceCreateBindGroupLayout(device, &(WGPUBindGroupLayoutDescriptor){.entryCount = 1, .entries = &slot});
    WGPUBindGroup groups[100];
    for (int i = 0; i < 100; i++) {
        WGPUBindGroupEntry entry = {.buffer = buffer("uniforms", WGPUBufferUsage_Uniform, 2048, 0), .size = 16};
        groups[i] = wgpuDeviceCreateBindGroup(device, &(WGPUBindGroupDescriptor){.layout = layout, .entryCount = 1, .entries = &entry});
    }
    WGPUPipelineLayoutDescriptor layouts = {.bindGroupLayoutCount = binds, .bindGroupLayouts = &layout};
    WGPURenderPipeline pipeline = triangle(format, wgpuDeviceCreatePipelineLayout(device, &layouts));

    // The driver keeps memory for each draw, whose page faults would swamp what is measured.
    mallopt(M_MMAP_MAX, 0), mallopt(M_TRIM_THRESHOLD, -1);
    size_t heap = (size_t)passes * 1000 * (binds ? 1200 : 400);
    volatile char *reserve = malloc(heap);
    for (size_t at = 0; at < heap; at += 4096) reserve[at] = 1;
    free((void *)reserve);

    double clock = nanoseconds(CLOCK_MONOTONIC), processors = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 0; i < passes; i++) {
        WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
        WGPURenderPassEncoder pass = begin_pass(encoder, view, 0);
        wgpuRenderPassEncoderSetPipeline(pass, pipeline);
        for (uint32_t draw = 0; draw < 1000; draw++) {
            if (binds) wgpuRenderPassEncoderSetBindGroup(pass, 0, groups[draw % 100], 1, &(uint32_t){256 * (draw % 7)});
            wgpuRenderPassEncoderDraw(pass, 3 + draw % 90, 1 + i % 5, draw, 0);
        }
        wgpuRenderPassEncoderEnd(pass);
        wgpuRenderPassEncoderRelease(pass);
        wgpuCommandBufferRelease(wgpuCommandEncoderFinish(encoder, NULL));
        wgpuCommandEncoderRelease(encoder);
    }
    clock = nanoseconds(CLOCK_MONOTONIC) - clock, processors = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - processors;
    printf("%f %f\n", clock / passes / 1000, processors / passes / 1000);
}
