// Makes a call that has no counterpart in wgpu's Rust API.
#include "gpu.h"

int main(int count, char **arguments) {
    start(0, NULL);
    if (count == 2 && !strcmp(arguments[1], "command")) {
        uint32_t magic = 0x07230203;
        WGPUShaderModuleDescriptorSpirV module = {.sourceSize = 1, .source = &magic};
        wgpuDeviceCreateShaderModuleSpirV(device, &module);
    } else {
        WGPURenderPassMaxDrawCount most = {{NULL, WGPUSType_RenderPassMaxDrawCount}, 7};
        WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
        wgpuCommandEncoderBeginRenderPass(encoder, &(WGPURenderPassDescriptor){&most.chain});
    }
}
