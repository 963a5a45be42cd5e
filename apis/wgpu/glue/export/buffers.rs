//! Mapped and staged memory, and the assertions on what was read back.

use std::collections::{HashMap, HashSet};

use apic_tools::Value;
use apic_tools::anyhow::{Result, bail};
use apic_tools::export::rust::{Access, Arguments, Expr, Typed};

use super::Exporter;

#[derive(Default)]
pub struct Buffers {
    /// Those whose mapping the program has not waited for yet.
    pub pending: HashSet<u64>,
    /// The timestamp query sets, and the buffers that anything of theirs is copied to.
    timed: HashSet<u64>,
    /// Where each of the others is copied to.
    copies: HashMap<u64, HashSet<u64>>,
}

impl Buffers {
    /// Copies run in the order of submission, so any that was ever encoded may carry timestamps.
    fn copy(&mut self, from: u64, to: u64) {
        if !self.timed.contains(&from) {
            self.copies.entry(from).or_default().insert(to);
            return;
        }
        let mut reached = vec![to];
        while let Some(buffer) = reached.pop() {
            self.timed.insert(buffer);
            reached.extend(self.copies.remove(&buffer).into_iter().flatten());
        }
    }
}

impl Exporter<'_> {
    /// Notes what a regular call does to buffers.
    pub fn watch(&mut self, args: &Arguments) -> Result<()> {
        let (id, receiver) = (|name| args.get(name)?.number(), args.call.receiver);
        match &*args.call.definition().name {
            "Device.create_buffer" => _ = self.devices.insert(id("result")?, receiver),
            "Buffer.map_async" => _ = self.buffers.pending.insert(receiver),
            "Buffer.unmap" | "Buffer.destroy" | "Buffer.drop" => {
                self.buffers.pending.remove(&receiver);
            }
            "Device.create_query_set" if args.get("desc")?.get("ty")?.get("Timestamp").is_ok() => {
                self.buffers.timed.insert(id("result")?);
            }
            "CommandEncoder.resolve_query_set" => {
                self.buffers.copy(id("query_set")?, id("destination")?)
            }
            "CommandEncoder.copy_buffer_to_buffer" => {
                self.buffers.copy(id("source")?, id("destination")?)
            }
            _ => {}
        }
        Ok(())
    }

    pub fn await_mapping(&mut self, buffer: u64) -> Result<()> {
        if self.buffers.pending.contains(&buffer) {
            self.wait(self.device_of(buffer)?)
        } else {
            Ok(())
        }
    }

    pub fn read_mapped(&mut self, args: &Arguments) -> Result<()> {
        let (len, hash) = digest(args.get("data")?)?;
        let view = self.view(args, "get_mapped_range", len)?;
        if self.buffers.timed.contains(&args.call.receiver) {
            self.writer.program.comment("This may hold timestamps, which differ from run to run.");
            self.writer.program.run(Expr::call("drop", [view]));
        } else {
            self.assert_hash(view, hash);
        }
        Ok(())
    }

    pub fn assert_hash(&mut self, bytes: Expr, hash: u64) {
        let sides = [Expr::call("hash", [bytes.borrowed()]), Expr::Atom(format!("{hash:#018x}"))];
        self.writer.program.run(Expr::call("assert_eq!", sides));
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

/// A readback's length and hash.
pub fn digest(readback: Typed) -> Result<(u64, u64)> {
    match *readback.value {
        Value::Readback { len, hash, .. } => Ok((len, hash)),
        _ => bail!("the description has no readback where glue expects one"),
    }
}
