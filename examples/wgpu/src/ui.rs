//! An egui interface, drawn by egui-wgpu with no window.

use eframe::egui;

use crate::gpu::{FORMAT, Gpu, begin_frame};

const SIZE: [u32; 2] = [384, 256];

pub fn run(gpu: &Gpu) -> anyhow::Result<Vec<u8>> {
    let mut offscreen = Offscreen::new(gpu);
    let mut frames = Vec::new();
    for frame in 0..3 {
        let encoder = offscreen.draw(gpu, frame);
        frames.extend(gpu.read_canvas(encoder, &offscreen.canvas)?);
    }
    Ok(frames)
}

pub fn widgets(ui: &mut egui::Ui, frame: u32) {
    ui.heading(format!("Frame {frame}"));
    ui.add(egui::Slider::new(&mut (frame % 10), 0..=10).text("exposure"));
    ui.checkbox(&mut frame.is_multiple_of(2), "Wireframe");
    ui.add(egui::ProgressBar::new((frame % 4) as f32 / 4.0).show_percentage());
    egui::ScrollArea::vertical().max_height(80.0).show(ui, |ui| {
        for row in 0..8 {
            ui.monospace(format!("mesh {row}: {} triangles", (row + 1) * (frame + 7) * 37));
        }
    });
}

pub struct Offscreen {
    pub canvas: wgpu::Texture,
    context: egui::Context,
    renderer: egui_wgpu::Renderer,
}

impl Offscreen {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            canvas: gpu.canvas(SIZE),
            context: egui::Context::default(),
            renderer: egui_wgpu::Renderer::new(&gpu.device, FORMAT, Default::default()),
        }
    }

    /// Gives an encoder that draws the frame to the canvas.
    pub fn draw(&mut self, Gpu { device, queue }: &Gpu, frame: u32) -> wgpu::CommandEncoder {
        let size = SIZE.map(|pixels| pixels as f32).into();
        let input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size)),
            time: Some(frame.into()),
            ..Default::default()
        };
        let mut output = self.context.run_ui(input, |ui| widgets(ui, frame));
        for (id, changes) in output.textures_delta.set.drain() {
            changes
                .iter()
                .for_each(|change| self.renderer.update_texture(device, queue, id, change));
        }
        let jobs = self.context.tessellate(output.shapes, output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: SIZE, pixels_per_point: 1.0 };
        let mut encoder = device.create_command_encoder(&Default::default());
        self.renderer.update_buffers(device, queue, &mut encoder, &jobs, &screen);
        let view = self.canvas.create_view(&Default::default());
        self.renderer.render(&mut begin_frame(&mut encoder, &view, None), &jobs, &screen);
        output.textures_delta.free.drain().for_each(|id| self.renderer.free_texture(&id));
        encoder
    }
}
