//! Getting a device, waiting for it, and showing its errors.

use std::collections::{HashMap, HashSet};

use apic_tools::Trace;
use apic_tools::anyhow::Result;
use apic_tools::export::rust::{Arguments, Expr, Typed};
use apic_tools::export::walk;

use super::Exporter;

const FROM_ENVIRONMENT: &str = "InstanceDescriptor::new_without_display_handle_from_env";

const KEPT_FLAGS: [&str; 2] = ["STRICT_WEBGPU_COMPLIANCE", "AUTOMATIC_TIMESTAMP_NORMALIZATION"];

/// How many characters of an error go in its comment. Running the program shows all of it.
const MAX_MESSAGE: usize = 400;

/// What the statement for one call needs to know of later ones.
#[derive(Default)]
pub struct Survey {
    /// The queue that came with each device.
    queues: HashMap<u64, u64>,
    /// The devices whose errors did not end the program.
    pub survivors: HashSet<u64>,
    /// The backend of the first device's adapter.
    backend: Option<String>,
}

impl Survey {
    pub fn of(trace: &Trace) -> Result<Self> {
        let (mut survey, mut backends) = (Self::default(), HashMap::new());
        walk(trace, |call, _| {
            let (args, receiver) = (|| Arguments::of(call), call.receiver);
            match &*call.definition().name {
                "Adapter.identified" => {
                    let backend = args()?.get("identity")?.get("backend")?.entry()?.to_lowercase();
                    backends.insert(receiver, backend);
                }
                "Adapter.request_device" if survey.backend.is_none() => {
                    survey.backend = backends.remove(&receiver);
                }
                "Device.queue" => {
                    _ = survey.queues.insert(receiver, args()?.get("result")?.number()?)
                }
                "Device.error" if args()?.get("caught")?.number()? == 0 => {}
                "Device.error" | "Device.push_error_scope" | "Device.on_uncaptured_error" => {
                    survey.survivors.insert(receiver);
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(survey)
    }
}

impl Exporter<'_, '_> {
    /// The backend to insist on. wgpu chooses a good one for each machine, but avoids these two.
    fn backend(&self) -> Option<&str> {
        let recorded = self.survey.backend.as_deref().filter(|name| ["gl", "noop"].contains(name));
        self.options.backend.as_deref().or(recorded)
    }

    pub fn create_instance(&mut self, args: &Arguments) -> Result<()> {
        let mut desc = Expr::call(FROM_ENVIRONMENT, []);
        let mut fields = Vec::new();
        if let Some(name) = self.backend() {
            fields.push(("backends", Expr::Atom(format!("Backends::{}", name.to_uppercase()))));
            if name == "noop" {
                self.writer.features.insert("noop");
                let noop = [("noop", Expr::call("NoopBackendOptions::enabled", []))];
                let options = Expr::fields("BackendOptions", noop).or(Expr::default_value());
                fields.push(("backend_options", options));
            }
        }
        // The other flags ask a driver for diagnostics, or switch checks off.
        let mut kept = Vec::new();
        for flags in args.get("flags")?.items() {
            let names = flags.definition().flag_names(flags.number()?).0.into_iter();
            let names = names.filter(|name| KEPT_FLAGS.contains(name));
            kept.extend(names.map(|name| format!("InstanceFlags::{name}")));
        }
        if !kept.is_empty() {
            kept.insert(0, "InstanceFlags::from_env_or_default()".to_owned());
            fields.push(("flags", Expr::Or(kept)));
        }
        if !fields.is_empty() {
            desc = Expr::fields("InstanceDescriptor", fields).or(desc);
        }
        let instance = self.writer.declare(args)?;
        self.writer.program.offer(&[instance], Expr::call("Instance::new", [desc]));
        Ok(())
    }

    pub fn find_adapter(&mut self, args: &Arguments) -> Result<()> {
        let options = match args.get("options") {
            Ok(_) => self.writer.argument(args, "options")?,
            Err(_) => Expr::default_value().borrowed(),
        };
        let request = self.object(args.call.receiver)?.method("request_adapter", [options]);
        let adapter = self.writer.declare(args)?;
        self.writer.program.offer(&[adapter], awaited(request));
        Ok(())
    }

    pub fn request_device(&mut self, args: &Arguments) -> Result<()> {
        let (adapter, id) = (self.object(args.call.receiver)?, args.get("result")?.number()?);
        let is_trusted = self.options.trust || self.backend() == Some("noop");
        let is_unsafe =
            |name: Typed| name.text().is_ok_and(|name| name.starts_with("EXPERIMENTAL_"));
        let mut features = adapter.clone().method("features", []);
        if !is_trusted && args.get("desc")?.get("required_features")?.items().any(is_unsafe) {
            self.writer
                .program
                .comment("Unsafe features are left out; `export --trust` keeps them.");
            features =
                features.method("difference", [Expr::call("Features::all_experimental_mask", [])]);
        }
        let limits = adapter.clone().method("limits", []);
        let desc = Expr::call("within", [features, limits, self.writer.argument(args, "desc")?])
            .borrowed();
        let request = awaited(adapter.method("request_device", [desc]));
        let (device, queue_id) = (self.writer.declare(args)?, self.survey.queues.get(&id).copied());
        let queue = self.writer.program.declare(queue_id, None, self.writer.item("Queue")?);
        let Some(queue_id) = queue_id else {
            // The request was refused, or else the trace has lost all that used the queue.
            self.writer.program.offer(&[device, queue], request);
            return self.show_errors(id);
        };
        self.devices.insert(queue_id, id);
        self.writer.program.define(&[device, queue], request);
        self.show_errors(id)
    }

    /// Without a handler, the first error ends the program, as it did the recorded one.
    fn show_errors(&mut self, device: u64) -> Result<()> {
        if self.survey.survivors.contains(&device) {
            let handler = Expr::call("Arc::new", [Expr::atom(r#"|error| eprintln!("{error}")"#)]);
            let install = self.object(device)?.method("on_uncaptured_error", [handler]);
            self.writer.program.run(install);
        }
        Ok(())
    }

    pub fn error(&mut self, args: &Arguments) -> Result<()> {
        let message: String = args.get("message")?.text()?.chars().take(MAX_MESSAGE).collect();
        self.writer.program.comment(&format!("The recorded program met this error: {message}"));
        Ok(())
    }

    /// How often a program polls without waiting depends on timing, so those polls are left out.
    pub fn poll(&mut self, args: &Arguments) -> Result<()> {
        let is_set = |name| args.get(name).and_then(Typed::number).is_ok_and(|it| it != 0);
        if is_set("wait") {
            self.wait(args.call.receiver)?;
        } else if is_set("force_wait") {
            let poll = self.object(args.call.receiver)?.method("poll_all", [Expr::atom(true)]);
            self.writer.program.run(poll);
        }
        Ok(())
    }

    pub fn wait(&mut self, device: u64) -> Result<()> {
        self.pending_mappings.retain(|buffer| self.devices.get(buffer) != Some(&device));
        let how = Expr::call("PollType::wait_indefinitely", []);
        let wait = self.object(device)?.method("poll", [how]).unwrapped();
        self.writer.program.run(wait);
        Ok(())
    }
}

fn awaited(future: Expr) -> Expr {
    Expr::call("block_on", [future]).unwrapped()
}
