//! Windows, each exported as a series of offscreen textures.

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::export::rust::{Arguments, Expr};

use super::Exporter;
use super::buffers::digest;

/// Lets a frame be read back, as a recording that keeps results does.
const READABLE: &str = "TextureUsages::COPY_SRC";

impl Exporter<'_> {
    pub fn configure(&mut self, args: &Arguments) -> Result<()> {
        let config = args.get("config")?;
        if config.get("width")?.number()? == 0 || config.get("height")?.number()? == 0 {
            self.writer.program.comment("The window refused a width or height of zero here.");
            return Ok(());
        }
        let mut field = |name| self.writer.value(config.get(name)?, &[]);
        let mut usage = if let Expr::Or(flags) = field("usage")? { flags } else { Vec::new() };
        usage.retain(|flag| flag != READABLE);
        usage.push(READABLE.into());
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
            ("usage", Expr::Or(usage)),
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
        let (_, hash) = digest(args.get("pixels")?)?;
        self.assert_hash(Expr::call("read_texture", objects).unwrapped(), hash);
        Ok(())
    }

    /// A window keeps a program from running far ahead of the GPU, and so must its stand-in.
    pub fn present(&mut self, queue: u64) -> Result<()> {
        self.writer.program.comment("The recorded program presented its window's texture here.");
        self.wait(self.device_of(queue)?)
    }
}
