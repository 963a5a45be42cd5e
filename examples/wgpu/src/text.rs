//! Text, drawn by glyphon.

use glyphon::{Attrs, Color, Family, FontSystem, Metrics, Resolution, Shaping, TextArea};

use crate::gpu::{FORMAT, Gpu, begin_frame};

const SIZE: [u32; 2] = [448, 128];
const LINES: [&str; 3] = ["Record it once.", "Replay it anywhere.", "Shrink it to a few calls."];

pub fn run(gpu: &Gpu) -> anyhow::Result<Vec<u8>> {
    let Gpu { device, queue } = gpu;
    // The system's fonts would make the pixels depend on the machine.
    let mut known = glyphon::fontdb::Database::new();
    known.load_font_data(epaint_default_fonts::HACK_REGULAR.to_vec());
    let fonts = &mut FontSystem::new_with_locale_and_db("en-US".into(), known);
    let glyphs = &mut glyphon::SwashCache::new();
    let cache = glyphon::Cache::new(device);
    let mut viewport = glyphon::Viewport::new(device, &cache);
    viewport.update(queue, Resolution { width: SIZE[0], height: SIZE[1] });
    let mut atlas = glyphon::TextAtlas::new(device, queue, &cache, FORMAT);
    let mut renderer = glyphon::TextRenderer::new(&mut atlas, device, Default::default(), None);
    let mut text = glyphon::Buffer::new(fonts, Metrics::new(26.0, 36.0));
    let canvas = gpu.canvas(SIZE);
    let view = canvas.create_view(&Default::default());

    let mut frames = Vec::new();
    for count in 1..=LINES.len() {
        let style = Attrs::new().family(Family::Name("Hack"));
        text.set_text(&LINES[..count].join("\n"), &style, Shaping::Advanced, None);
        text.shape_until_scroll(fonts, false);
        let area = TextArea {
            buffer: &text,
            left: 12.0,
            top: 10.0,
            scale: 1.0,
            bounds: Default::default(),
            default_color: Color::rgb(240, 230, 200),
            custom_glyphs: &[],
        };
        renderer.prepare(device, queue, fonts, &mut atlas, &viewport, [area], glyphs)?;
        let mut encoder = device.create_command_encoder(&Default::default());
        renderer.render(&atlas, &viewport, &mut begin_frame(&mut encoder, &view, None))?;
        frames.extend(gpu.read_canvas(encoder, &canvas)?);
    }
    Ok(frames)
}
