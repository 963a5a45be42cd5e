//! Writes a trace as a wgpu program. The generated spelling covers the regular calls and values.

mod buffers;
mod devices;
mod idioms;
mod project;
mod surfaces;

use std::collections::HashMap;

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::export::rust::{Access, Arguments, Expr, Spelling, Writer};
use apic_tools::export::{Project, walk};
use apic_tools::{Ending, Trace};

use crate::glue::ReplayOptions;

pub fn run(
    spelling: &'static Spelling,
    options: &ReplayOptions,
    trace: &Trace,
    project: &mut Project,
) -> Result<()> {
    let mut writer = Writer::new(project, spelling, idioms::value);
    writer.trusts = options.trust;
    let mut exporter = Exporter {
        writer,
        options,
        survey: devices::Survey::of(trace)?,
        devices: HashMap::new(),
        buffers: buffers::Buffers::default(),
        surfaces: HashMap::new(),
    };
    walk(trace, |call, names| {
        let args = &Arguments::of(call)?;
        exporter.writer.begin(args, names)?;
        exporter.call(args)
    })?;
    exporter.writer.program.prune(*trace.ending() == Ending::Finished);
    project::write(exporter.writer, trace)
}

struct Exporter<'e> {
    writer: Writer<'e>,
    options: &'e ReplayOptions,
    survey: devices::Survey,
    /// The device of each buffer and queue.
    devices: HashMap<u64, u64>,
    buffers: buffers::Buffers,
    /// Each surface's device, and the descriptor of the textures that stand in for its frames.
    surfaces: HashMap<u64, (u64, Expr)>,
}

impl Exporter<'_> {
    fn call(&mut self, args: &Arguments) -> Result<()> {
        let receiver = args.call.receiver;
        match &*args.call.definition().name {
            "create_instance" => self.create_instance(args),
            "Instance.request_adapter" | "Instance.enumerated_adapter" => self.find_adapter(args),
            "Adapter.request_device" => self.request_device(args),
            "Device.poll" | "Instance.poll_all_devices" => self.poll(args),
            "Device.error" => self.error(args),
            "Device.create_shader_module" => self.create_shader_module(args),
            "Queue.submit" => {
                let submit = self.writer.invocation(args)?;
                self.writer.statement(args, submit)
            }
            // The program waited until the BLAS was ready, in a way that the trace does not show.
            "Queue.compact_blas" => {
                self.wait(self.device_of(receiver)?)?;
                self.writer.regular(args)
            }

            "Buffer.map_finished" => self.await_mapping(receiver),
            "Buffer.read_mapped" => self.read_mapped(args),
            "Buffer.write_mapped" => self.write_mapped(args),
            "Queue.write_buffer_with" => self.write_buffer_with(args),
            "QueueWriteBuffer.write" => self.write_staged(args),

            "Surface.configure" => self.configure(args),
            "Surface.get_current_texture" => self.get_current_texture(args),
            "Queue.read_frame" => self.read_frame(args),
            "Queue.present" => self.present(receiver),

            "Adapter.identified" | "Device.queue" | "Instance.create_surface" => Ok(()),
            _ => {
                self.watch(args)?;
                self.writer.regular(args)
            }
        }
    }

    /// wgpu has a safe function for a module that keeps all its checks.
    fn create_shader_module(&mut self, args: &Arguments) -> Result<()> {
        let mut expr = self.writer.invocation(args)?;
        if let Expr::Unsafe(call) = &expr
            && let Expr::Method(device, _, arguments) = &**call
            && let [desc, Expr::Call(..)] = &arguments[..]
        {
            expr = device.clone().method("create_shader_module", [desc.clone()]);
        }
        self.writer.statement(args, expr)
    }

    fn object(&mut self, id: u64) -> Result<Expr> {
        self.writer.program.object(id, Access::Shares)
    }

    fn device_of(&self, id: u64) -> Result<u64> {
        self.devices.get(&id).copied().with_context(|| format!("no call made object {id}"))
    }
}
