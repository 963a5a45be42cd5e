//! A small API of cells that hold numbers, with what a generator would write for it.

use std::collections::BTreeMap;
use std::path::Path;

use apic_record::state as rt;
use apic_record::{DecodeError, Decoder, Description, Recorder};
use apic_tools::anyhow::{Context, Result};
use apic_tools::export::Project;
use apic_tools::{
    Api, Call, ImageLayout, Model, NoOptions, Outputs, PixelFormat, Replayer, Replaying, Saved,
    Trace,
};
use serde_json::json;

pub const SCHEMA: &str = include_str!("toy.json");
pub const CREATE: u16 = 0;
pub const SET: u16 = 1;
pub const ADD: u16 = 2;
pub const LOAD: u16 = 3;
pub const READ: u16 = 4;
pub const DROP: u16 = 5;
pub const CHECK: u16 = 6;
pub const TRAP: u16 = 7;
pub const COPY: u16 = 8;
pub const SHOW: u16 = 9;
pub const POLL: u16 = 10;

pub static DESCRIPTION: Description =
    Description { schema: SCHEMA, presents: &[], readbacks: &[READ] };

/// Set for a tool whose description has no bodies.
pub const WITHOUT_MODEL: &str = "TOY_WITHOUT_MODEL";

/// Set for a tool that starts to export and never ends.
pub const HANG_IN_EXPORT: &str = "TOY_HANG_IN_EXPORT";

/// A cell reads back as two pixels.
const IMAGE: ImageLayout = ImageLayout {
    offset: 0,
    width: 2,
    height: 1,
    row_pitch: 8,
    format: PixelFormat::Rgba8,
    is_bottom_up: false,
};

/// The library, as a program sees it under capture.
pub struct Library {
    pub recorder: Recorder,
    cells: BTreeMap<u64, u64>,
}

impl Library {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, cells: BTreeMap::new() }
    }

    pub fn record(path: &Path, keep_results: bool, program: impl FnOnce(&mut Self)) {
        let recorder =
            Recorder::builder(&DESCRIPTION, path).keep_results(keep_results).start().unwrap();
        program(&mut Self::new(recorder));
        recorder.finish();
    }

    pub fn create(&mut self, label: &str) -> u64 {
        let id = self.recorder.new_id();
        self.recorder.call(CREATE, 0, |out| {
            out.string(label);
            out.handle(id);
        });
        self.cells.insert(id, 0);
        id
    }

    pub fn set(&mut self, cell: u64, value: u64) {
        self.recorder.call(SET, cell, |out| out.u64(value));
        self.cells.insert(cell, value);
    }

    pub fn add(&mut self, cell: u64, others: &[u64]) {
        self.recorder.call(ADD, cell, |out| out.list(others, |out, id| out.handle(*id)));
        let sum = others.iter().fold(self.cells[&cell], |sum, id| sum.wrapping_add(self.cells[id]));
        self.cells.insert(cell, sum);
    }

    pub fn load(&mut self, cell: u64, data: &[u8]) {
        self.recorder.call(LOAD, cell, |out| out.bytes(data));
        self.cells.insert(cell, sum(data));
    }

    pub fn read(&self, cell: u64) {
        self.recorder.call(READ, cell, |out| out.readback(&self.cells[&cell].to_le_bytes()));
    }

    pub fn drop(&mut self, cell: u64) {
        self.recorder.call(DROP, cell, |_| {});
        self.cells.remove(&cell);
    }

    /// In replay, raises an error if the cell holds more than `limit`.
    pub fn check(&self, cell: u64, limit: u64) {
        self.recorder.call(CHECK, cell, |out| out.u64(limit));
    }

    /// In replay, aborts, exits, hangs or panics if the cell holds `when`.
    pub fn trap(&self, cell: u64, how: u64, when: u64) {
        self.recorder.call(TRAP, cell, |out| [how, when].into_iter().for_each(|it| out.u64(it)));
    }

    /// Gives its result as a C function would, after a callback.
    pub fn copy(&mut self, cell: u64, label: &str, callback: impl FnOnce(&mut Self)) -> u64 {
        self.recorder.call(COPY, cell, |out| out.string(label));
        callback(self);
        let id = self.recorder.new_id();
        self.recorder.outcome(COPY, cell, |out| {
            out.pointer(Some(1));
            out.handle(id);
        });
        self.cells.insert(id, self.cells[&cell]);
        id
    }

    pub fn show(&self, cell: u64, style: u64, scale: f32, font: Option<&str>) {
        self.recorder.call(SHOW, cell, |out| {
            out.u64(style);
            out.f32(scale);
            out.option(font, |out, font| out.string(font));
        });
    }

    pub fn poll(&self) {
        self.recorder.call(POLL, 0, |_| {});
    }
}

fn sum(data: &[u8]) -> u64 {
    data.iter().copied().map(u64::from).sum()
}

/// Both the replayer and the model.
#[derive(Default)]
struct Cells {
    values: BTreeMap<u64, u64>,
    skew: u8,
}

impl Cells {
    fn get(&self, id: u64) -> Result<u64, DecodeError> {
        self.values
            .get(&id)
            .copied()
            .ok_or_else(|| DecodeError::new(format!("there is no cell {id}")))
    }

    fn change(&mut self, call: &Call, effects: &mut rt::Effects) -> Result<(), DecodeError> {
        let (cell, args) = (call.receiver, &mut call.decoder());
        match call.command {
            CREATE => _ = self.values.insert(args.string().and_then(|_| args.handle())?, 0),
            SET | LOAD => {
                self.get(cell)?;
                let value = if call.command == SET { args.u64()? } else { sum(args.bytes()?) };
                self.values.insert(cell, value);
                effects.overwrites(cell);
            }
            ADD => {
                let mut total = self.get(cell)?;
                for other in args.list(Decoder::handle)? {
                    total = total.wrapping_add(self.get(other)?);
                    effects.reads(other);
                }
                self.values.insert(cell, total);
                effects.writes(cell);
            }
            COPY if call.is_outcome => {
                self.values.insert(args.pointer().and_then(|_| args.handle())?, self.get(cell)?);
                effects.reads(cell);
            }
            READ | CHECK | TRAP => effects.reads(cell),
            DROP => _ = self.values.remove(&cell),
            _ => {}
        }
        Ok(())
    }
}

impl Model for Cells {
    fn run(&mut self, call: &Call, cx: &mut rt::Context<'static>) -> rt::Result {
        Ok(self.change(call, &mut cx.effects)?)
    }

    fn json(&self, _: Option<&[u64]>) -> rt::Json {
        json!({ "Cells": self.values })
    }
}

impl Replayer for Cells {
    fn call(&mut self, call: &Call, outputs: &mut Outputs) -> Result<()> {
        self.change(call, &mut rt::Effects::default())?;
        let (value, args) = (self.get(call.receiver), &mut call.decoder());
        match call.command {
            READ => {
                let pixels = value?.to_le_bytes().map(|byte| byte.saturating_add(self.skew));
                outputs.readback(args.readback()?, &pixels, Some(IMAGE));
            }
            CHECK if value.clone()? > args.u64()? => outputs.error("the cell is over its limit"),
            TRAP => match (args.u64()?, args.u64()? == value?) {
                (_, false) => {}
                (0, _) => crate::programs::crash(crate::programs::ABORT),
                (1, _) => std::process::exit(0),
                (2, _) => loop {
                    std::thread::park();
                },
                _ => panic!("the trap is sprung"),
            },
            _ => {}
        }
        Ok(())
    }

    fn save(&mut self, wanted: &apic_tools::replay::Wanted) -> Result<Saved> {
        let id = wanted.id;
        Ok(Saved {
            texels: None,
            bytes: self.values.get(&id).context("it is gone")?.to_le_bytes().into(),
            image: None,
        })
    }
}

pub struct Toy;

#[derive(clap::Args, Default)]
pub struct ReplayOptions {
    /// Add this to each byte that is read back, as another driver might
    #[arg(long, default_value_t)]
    skew: u8,
}

impl Api for Toy {
    const NAME: &str = "toy-trace";
    const VERSION: &str = "1";
    const SCHEMA: &str = SCHEMA;
    const SAVED_TYPES: &[&str] = &["Cell"];
    type Commands = apic_tools::NoCommands;
    type RecordOptions = NoOptions;
    type ReplayOptions = ReplayOptions;

    fn model() -> Result<Box<dyn Model>> {
        Ok(if std::env::var_os(WITHOUT_MODEL).is_some() {
            Box::new(())
        } else {
            Box::new(Cells::default())
        })
    }

    fn export(_: &Replaying<ReplayOptions>, _: &Trace, project: &mut Project) -> Result<()> {
        project.write("cells.txt", "")?;
        while std::env::var_os(HANG_IN_EXPORT).is_some() {
            std::thread::park();
        }
        Ok(())
    }

    fn replayer(options: &Replaying<ReplayOptions>, _: &Trace) -> Result<Box<dyn Replayer>> {
        Ok(Box::new(Cells { skew: options.skew, ..Cells::default() }))
    }
}
