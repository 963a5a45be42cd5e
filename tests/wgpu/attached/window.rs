//! An eframe application that knows nothing of capture. It closes itself after a few frames.

use eframe::egui;

fn main() -> eframe::Result {
    let mut options = eframe::NativeOptions::default();
    options.viewport = options.viewport.with_inner_size([200.0, 100.0]);
    let mut frame = 0;
    eframe::run_ui_native("attached", options, move |ui, _| {
        ui.heading(format!("Frame {frame}"));
        frame += 1;
        ui.ctx().request_repaint();
        if frame == 4 {
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
        }
    })
}
