//! An eframe application that closes itself after a few frames.

use eframe::egui;

const FRAMES: u32 = 5;

pub fn run() -> anyhow::Result<()> {
    let mut options = eframe::NativeOptions::default();
    options.viewport = options.viewport.with_inner_size([384.0, 256.0]);

    // eframe would make the instance itself, so make it here and hand it over.
    let instance = wgpu_capture::wrap(wgpu::Instance::default());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let existing = egui_wgpu::WgpuSetupExisting { instance, adapter, device, queue };
    options.wgpu_options.wgpu_setup = existing.into();

    let mut frame = 0;
    let outcome = eframe::run_ui_native("wgpu example", options, move |ui, _| {
        crate::ui::widgets(ui, frame);
        frame += 1;
        ui.ctx().request_repaint();
        if frame == FRAMES {
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
        }
    });
    outcome.map_err(|error| anyhow::anyhow!("{error}"))
}
