//! Writes a trace as a wgpu program. The generated spelling covers the regular calls and values.

mod buffers;
mod devices;
mod idioms;
mod project;
mod surfaces;

use std::collections::{HashMap, HashSet};

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::export::rust::{Access, Arguments, Expr, Spelling, Writer};
use apic_tools::export::{Project, walk};
use apic_tools::schema::Role;
use apic_tools::{Ending, Exit, Replaying, Trace, Varying};

use crate::glue::ReplayOptions;

pub fn run(
    spelling: &'static Spelling,
    options: &Replaying<ReplayOptions>,
    trace: &Trace,
    varying: Varying,
    project: &mut Project,
) -> Result<()> {
    let mut writer = Writer::new(project, spelling, idioms::value);
    writer.trusts = options.trust;
    let ends_well = *trace.ending() == Ending::Finished;
    let panics = matches!(trace.exit(), Some(Exit::Panic(_)));
    let (mut last_fault, mut keeps_frames) =
        (if ends_well && !panics { 0 } else { u64::MAX }, false);
    let mut wanted = trace.schema().commands_with(Role::Error);
    wanted.extend(trace.schema().command("Queue.read_frame"));
    trace.each_call_of(&wanted, |call| {
        match call.definition().is(Role::Error) {
            true => last_fault = last_fault.max(call.index),
            false => keeps_frames = true,
        }
        Ok(())
    })?;
    let mut exporter = Exporter {
        writer,
        options,
        survey: devices::Survey::of(trace)?,
        devices: HashMap::new(),
        pending_mappings: HashSet::new(),
        varying,
        last_fault,
        keeps_frames,
        is_after_window: false,
        surfaces: HashMap::new(),
    };
    walk(trace, |call, names| {
        let args = &Arguments::of(call)?;
        exporter.writer.begin(args, names)?;
        exporter.call(args)
    })?;
    let program = &mut exporter.writer.program;
    program.prune(ends_well);
    if program.callees().contains("check_hash") {
        program.run(Expr::call("assert_hashes_matched", []));
    }
    project::write(exporter.writer, trace)
}

struct Exporter<'e, 't> {
    writer: Writer<'e>,
    options: &'e Replaying<ReplayOptions>,
    survey: devices::Survey,
    /// The device of each buffer and queue.
    devices: HashMap<u64, u64>,
    /// The buffers whose mapping the program has not waited for yet.
    pending_mappings: HashSet<u64>,
    varying: Varying<'t>,
    /// The call of the last error or of the crash, which no earlier readback may hide.
    last_fault: u64,
    /// Whether the trace holds the pixels of its frames.
    keeps_frames: bool,
    /// Whether the call before was one that a window answers.
    is_after_window: bool,
    /// Each surface's device, and the descriptor of the textures that stand in for its frames.
    surfaces: HashMap<u64, (u64, Expr)>,
}

impl Exporter<'_, '_> {
    fn call(&mut self, args: &Arguments) -> Result<()> {
        let receiver = args.call.receiver;
        let name = &*args.call.definition().name;
        let is_to_window =
            name.starts_with("Surface.") || ["Queue.present", "Texture.discard"].contains(&name);
        let is_after_window = std::mem::replace(&mut self.is_after_window, is_to_window);
        match name {
            "create_instance" => self.create_instance(args),
            "Instance.request_adapter" | "Instance.enumerated_adapter" => self.find_adapter(args),
            "Adapter.request_device" => self.request_device(args),
            "Device.poll" | "Instance.poll_all_devices" => self.poll(args),
            "Device.error" if is_after_window => self.window_error(args),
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
            "Queue.present" => self.present(args),
            "Texture.discard" => self.give_back(receiver),

            "Adapter.identified" | "Device.lost" | "Device.queue" | "Instance.create_surface" => {
                Ok(())
            }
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
