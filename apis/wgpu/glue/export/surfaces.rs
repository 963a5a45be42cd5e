//! Windows, each exported as a series of offscreen textures.

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::export::rust::{Arguments, Expr};

use super::Exporter;

/// Lets a frame be read back, as a recording that keeps results does.
const READABLE: &str = "TextureUsages::COPY_SRC";

impl Exporter<'_, '_> {
    pub fn configure(&mut self, args: &Arguments) -> Result<()> {
        let config = args.get("config")?;
        if config.get("width")?.number()? == 0 || config.get("height")?.number()? == 0 {
            self.writer.program.comment("The window refused a width or height of zero here.");
            return Ok(());
        }
        let mut field = |name| self.writer.value(config.get(name)?, &[]);
        let mut usage = field("usage")?;
        if let Expr::Or(flags) = &mut usage
            && self.keeps_frames
            && !flags.iter().any(|flag| flag == READABLE)
        {
            flags.push(READABLE.into());
        }
        let one = || Expr::atom(1);
        let size = [
            ("width", field("width")?),
            ("height", field("height")?),
            ("depth_or_array_layers", one()),
        ];
        let mut fields = vec![
            ("label", Expr::string("<Surface Texture>").some()),
            ("size", Expr::fields("Extent3d", size)),
            ("mip_level_count", one()),
            ("sample_count", one()),
            ("dimension", Expr::atom("TextureDimension::D2")),
            ("format", field("format")?),
            ("usage", usage),
            ("view_formats", field("view_formats")?),
        ];
        if self.writer.spelling.major > 30 {
            fields.push(("texture_binding_view_dimension", Expr::atom("None")));
        }
        let desc = Expr::fields("TextureDescriptor", fields).borrowed();
        self.surfaces.insert(args.call.receiver, (args.get("device")?.number()?, desc));
        Ok(())
    }

    pub fn get_current_texture(&mut self, args: &Arguments) -> Result<()> {
        let configured = self.surfaces.get(&args.call.receiver).cloned();
        let (device, desc) = configured.context("the surface is not configured")?;
        let create = self.object(device)?.method("create_texture", [desc]);
        self.writer.label = Some("window".into());
        self.writer.statement(args, create)
    }

    pub fn read_frame(&mut self, args: &Arguments) -> Result<()> {
        let queue = args.call.receiver;
        let mut objects = Vec::new();
        for id in [self.device_of(queue)?, queue, args.get("texture")?.number()?] {
            objects.push(self.object(id)?.borrowed());
        }
        let hash = args.get("pixels")?.readback()?.hash;
        self.assert_hash(args, Expr::call("read_texture", objects).unwrapped(), hash);
        Ok(())
    }

    /// A window keeps a program from running far ahead of the GPU, and so must its stand-in.
    pub fn present(&mut self, args: &Arguments) -> Result<()> {
        self.writer.program.comment("The recorded program presented its window's texture here.");
        self.give_back(args.get("texture")?.number()?)?;
        self.wait(self.device_of(args.call.receiver)?)
    }

    /// A frame cannot be used once the window has it back.
    pub fn give_back(&mut self, texture: u64) -> Result<()> {
        let destroy = self.object(texture)?.method("destroy", []);
        self.writer.program.run(destroy);
        Ok(())
    }

    /// With no window to raise it, the program itself shows the error, and ends if that one did.
    pub fn window_error(&mut self, args: &Arguments) -> Result<()> {
        self.writer.program.comment("The recorded program's window refused the call before.");
        let goes_on = self.survey.survivors.contains(&args.call.receiver);
        let message = [Expr::string("{}"), Expr::string(args.get("message")?.text()?)];
        let show = Expr::call("eprintln!", message);
        self.writer.program.run(show);
        if !goes_on {
            // Unlike `panic!`, this leaves what follows reachable.
            let end = [
                Expr::call("std::hint::black_box", [Expr::atom(false)]),
                Expr::string("wgpu error"),
            ];
            self.writer.program.run(Expr::call("assert!", end));
        }
        Ok(())
    }
}
