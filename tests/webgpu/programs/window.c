// Draws three frames to a window, and prints a checksum of each.
#include <X11/Xlib.h>

#include "gpu.h"

int main(void) {
    Display *display = XOpenDisplay(NULL);
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 64, 48, 0, 0, 0);
    XMapWindow(display, window);
    start(0, NULL);
    WGPUSurfaceSourceXlibWindow source = {{.sType = WGPUSType_SurfaceSourceXlibWindow}, display, window};
    WGPUSurface surface = wgpuInstanceCreateSurface(instance, &(WGPUSurfaceDescriptor){&source.chain});
    WGPUSurfaceCapabilities capabilities = {0};
    wgpuSurfaceGetCapabilities(surface, adapter, &capabilities);
    WGPUTextureFormat format = capabilities.formats[0];
    wgpuSurfaceCapabilitiesFreeMembers(capabilities);
    WGPUTextureUsage usage = WGPUTextureUsage_RenderAttachment | WGPUTextureUsage_CopySrc;
    wgpuSurfaceConfigure(surface, &(WGPUSurfaceConfiguration){NULL, device, format, usage, 64, 48, 1, &format, .presentMode = WGPUPresentMode_Fifo});
    WGPURenderPipeline pipeline = triangle(format, NULL);
    for (int i = 0; i < 3; i++) {
        WGPUSurfaceTexture frame;
        memset(&frame, 0xAB, sizeof frame);
        wgpuSurfaceGetCurrentTexture(surface, &frame);
        WGPUTextureView view = wgpuTextureCreateView(frame.texture, NULL);
        WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
        WGPURenderPassEncoder pass = begin_pass(encoder, view, i / 2.0);
        wgpuRenderPassEncoderSetPipeline(pass, pipeline);
        wgpuRenderPassEncoderDraw(pass, 3, 1, 0, 0);
        wgpuRenderPassEncoderEnd(pass);
        wgpuRenderPassEncoderRelease(pass);
        submit(encoder);
        printf("%08x\n", texture_checksum(frame.texture, (WGPUExtent3D){64, 48, 1}));
        wgpuSurfacePresent(surface);
        wgpuTextureViewRelease(view);
        wgpuTextureRelease(frame.texture);
    }
    wgpuSurfaceRelease(surface);
}
