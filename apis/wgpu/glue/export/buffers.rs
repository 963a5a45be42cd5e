//! Mapped and staged memory, and the assertions on what was read back.

use apic_tools::anyhow::Result;
use apic_tools::export::rust::{Access, Arguments, Expr};

use super::Exporter;

impl Exporter<'_, '_> {
    /// Notes what a regular call does to buffers.
    pub fn watch(&mut self, args: &Arguments) -> Result<()> {
        let (id, receiver) = (|name| args.get(name)?.number(), args.call.receiver);
        match &*args.call.definition().name {
            "Device.create_buffer" => _ = self.devices.insert(id("result")?, receiver),
            "Buffer.map_async" => _ = self.pending_mappings.insert(receiver),
            "Buffer.unmap" | "Buffer.destroy" | "Buffer.drop" => {
                self.pending_mappings.remove(&receiver);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn await_mapping(&mut self, buffer: u64) -> Result<()> {
        if self.pending_mappings.contains(&buffer) {
            self.wait(self.device_of(buffer)?)
        } else {
            Ok(())
        }
    }

    pub fn read_mapped(&mut self, args: &Arguments) -> Result<()> {
        let readback = args.get("data")?.readback()?;
        let checks = self.varying.checks(&args.call, readback)?;
        let view = self.view(args, "get_mapped_range", readback.len)?;
        if checks.is_empty() {
            self.writer
                .program
                .comment("This depends on timestamps, which differ from run to run.");
            self.writer.program.run(Expr::call("drop", [view.clone()]));
        }
        for (range, hash) in checks {
            let part = Expr::Around("", view.clone().into(), format!("[{range:?}]"));
            let is_whole = range.len() as u64 == readback.len;
            self.assert_hash(args, if is_whole { view.clone() } else { part }, hash);
        }
        Ok(())
    }

    pub fn assert_hash(&mut self, args: &Arguments, bytes: Expr, hash: u64) {
        let sides = [Expr::call("hash", [bytes.borrowed()]), Expr::Atom(format!("{hash:#018x}"))];
        let how = if args.call.index < self.last_fault { "check_hash" } else { "assert_eq!" };
        self.writer.program.run(Expr::call(how, sides));
    }

    pub fn write_mapped(&mut self, args: &Arguments) -> Result<()> {
        let view =
            self.view(args, "get_mapped_range_mut", args.get("data")?.bytes()?.len() as u64)?;
        self.fill(view, args)
    }

    pub fn write_buffer_with(&mut self, args: &Arguments) -> Result<()> {
        let buffer = self.writer.program.label(args.get("buffer")?.number()?);
        self.writer.label = Some(format!("staged {}", buffer.unwrap_or_default()).into());
        let (request, view) = (self.writer.invocation(args)?, self.writer.declare(args)?);
        self.writer.program.make_optional(view);
        self.writer.program.define(&[view], request);
        Ok(())
    }

    pub fn write_staged(&mut self, args: &Arguments) -> Result<()> {
        let view = self.writer.program.object(args.call.receiver, Access::Moves)?;
        self.fill(view.unwrapped(), args)
    }

    fn view(&mut self, args: &Arguments, method: &str, len: u64) -> Result<Expr> {
        self.await_mapping(args.call.receiver)?;
        let start = args.get("offset")?.number()?;
        let range = Expr::Atom(format!("{start}..{}", start.saturating_add(len)));
        Ok(self.object(args.call.receiver)?.method(method, [range]).unwrapped())
    }

    fn fill(&mut self, view: Expr, args: &Arguments) -> Result<()> {
        let data = self.writer.argument(args, "data")?;
        self.writer.program.run(view.method("copy_from_slice", [data]));
        Ok(())
    }
}
