//! Presents a few frames to a window.

use std::sync::Arc;

use winit::event_loop::EventLoop;
use winit::window::Window;

use super::*;

pub fn open() -> (Gpu, wgpu::Surface<'static>, wgpu::SurfaceConfiguration) {
    let events = EventLoop::new().unwrap();
    let size = winit::dpi::PhysicalSize::new(100, 60);
    #[expect(deprecated, reason = "a few frames need no running event loop")]
    let window = events.create_window(Window::default_attributes().with_inner_size(size));
    let gpu = Gpu::new(Backends::VULKAN);
    let surface = gpu.instance.create_surface(Arc::new(window.unwrap())).unwrap();
    println!("{:?}", surface.get_capabilities(&gpu.adapter));
    let mut config = surface.get_default_config(&gpu.adapter, size.width, size.height).unwrap();
    config.format = TextureFormat::Bgra8Unorm;
    surface.configure(&gpu.device, &config);
    // The window needs its connection for as long as the program runs.
    std::mem::forget(events);
    (gpu, surface, config)
}

pub fn acquire(surface: &wgpu::Surface) -> wgpu::SurfaceTexture {
    match surface.get_current_texture() {
        wgpu::CurrentSurfaceTexture::Success(frame)
        | wgpu::CurrentSurfaceTexture::Suboptimal(frame) => frame,
        other => panic!("no frame: {other:?}"),
    }
}

pub fn run() {
    let (gpu, surface, _) = open();
    for red in [0.0, 0.2, 1.0] {
        let frame = acquire(&surface);
        println!("{:?}", frame.texture.usage());
        gpu.submit(|encoder| {
            gpu::clear(encoder, &frame.texture.create_view(&Default::default()), red)
        });
        gpu.queue.present(frame);
    }
    drop(acquire(&surface));
}
