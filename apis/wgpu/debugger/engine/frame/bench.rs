//! Copies of a frame's buffers and textures, which can be brought to any moment of it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, bail};
use wgpu::{BufferUsages, TextureUsages};

use super::{Frame, Pipelines, Run, Unkept, Version};
use crate::debugger::follow::*;
use crate::debugger::query::At;
use crate::glue::contents::{Reader, plain_texture};

/// How much memory the results of steps may take. Past that, steps are run again when needed.
const MOST_SAVED: u64 = 1 << 30;

pub struct Bench {
    pub frame: Rc<Frame>,
    pub pipelines: Rc<Pipelines>,
    /// The resources that need a copy, since the frame or a later one changes them.
    changing: HashSet<u64>,
    stand_ins: HashMap<u64, Real>,
    pub(super) views: HashMap<u64, wgpu::TextureView>,
    pub(super) groups: HashMap<(u64, wgpu::BindGroupLayout), wgpu::BindGroup>,
    /// What each part of a stand-in has now.
    held: HashMap<PartId, Version>,
    /// A step that is under way, and how many of its items have run.
    progress: Option<(usize, usize)>,
    /// What steps left in the parts that they wrote.
    saved: HashMap<(usize, PartId), Real>,
    saved_weight: u64,
}

impl Bench {
    pub fn new(frame: Rc<Frame>, pipelines: Rc<Pipelines>) -> Self {
        // Another shader might write what the recorded one only read.
        let is_changing = |used: &&super::Use| match &used.input {
            Some(Version::Kept(kept)) if !pipelines.has_swaps() => {
                used.access != Access::Reads || kept.copy.get().is_some()
            }
            _ => true,
        };
        let uses = frame.steps.iter().flat_map(|step| &step.uses);
        let changing = uses.filter(is_changing).map(|used| used.part.resource.name.id);
        let changing = changing.chain(frame.starts.keys().map(|part| part.0)).collect();
        let (stand_ins, views, groups, held, saved) = Default::default();
        let (progress, saved_weight) = (None, 0);
        Self {
            frame,
            pipelines,
            changing,
            stand_ins,
            views,
            groups,
            held,
            progress,
            saved,
            saved_weight,
        }
    }

    /// Runs `work`, and fails if wgpu raises an error meanwhile. The replay never hears of that.
    pub fn checked<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        fn within<T>(gpus: &[&Reader], work: Box<dyn FnOnce() -> Result<T> + '_>) -> Result<T> {
            let Some((gpu, rest)) = gpus.split_first() else { return work() };
            gpu.checked(|| within(rest, work))
        }
        let frame = self.frame.clone();
        let gpus: HashMap<_, _> =
            frame.steps.iter().map(|it| (Rc::as_ptr(&it.gpu), &*it.gpu)).collect();
        let result = within(&gpus.into_values().collect::<Vec<_>>(), Box::new(|| work(self)));
        if result.is_err() {
            *self = Self::new(frame, self.pipelines.clone());
        }
        result
    }

    /// The object that steps use for a resource.
    pub fn stand_in(&mut self, resource: &Resource) -> Real {
        if !self.changing.contains(&resource.name.id) {
            return resource.real.clone();
        }
        let make = || match &resource.real {
            Real::Buffer(real) => {
                let usage = real.usage() - BufferUsages::MAP_READ - BufferUsages::MAP_WRITE;
                let usage = usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
                Real::Buffer(resource.gpu.new_buffer(real.size(), usage))
            }
            Real::Texture(real) => {
                let usage = real.usage() | TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING;
                Real::Texture(resource.gpu.device.create_texture(&wgpu::TextureDescriptor {
                    label: resource.name.label.as_deref(),
                    mip_level_count: real.mip_level_count(),
                    sample_count: real.sample_count(),
                    dimension: real.dimension(),
                    view_formats: &resource.view_formats,
                    #[cfg(not(wgpu = "30"))]
                    texture_binding_view_dimension: real.texture_binding_view_dimension(),
                    ..plain_texture(real.size(), real.format(), usage)
                }))
            }
        };
        self.stand_ins.entry(resource.name.id).or_insert_with(make).clone()
    }

    pub fn buffer(&mut self, resource: &Resource) -> Result<wgpu::Buffer> {
        self.stand_in(resource).buffer().cloned().context("it is not a buffer")
    }

    pub fn texture(&mut self, resource: &Resource) -> Result<wgpu::Texture> {
        self.stand_in(resource).texture().cloned().context("it is not a texture")
    }

    /// Makes the bench's copy of a part hold what the part held at a moment.
    pub fn show(&mut self, part: &Part, at: At) -> Result<()> {
        let frame = self.frame.clone();
        let step = frame.step(at)?;
        let discards =
            step.pass().and_then(|it| it.targets.as_ref()).is_some_and(Targets::discards);
        // After its last item a pass has done all that it does, and that may be saved.
        match at.item.filter(|item| discards || item + 1 < step.item_count()) {
            Some(item) if step.writes(part) => self.seek(at.step, item + 1),
            _ => {
                let version = frame.version(part, at.step);
                let version = version.ok_or_else(|| Unkept(part.resource.name.clone()))?;
                self.load(&[(part, &version)])
            }
        }
    }

    /// Brings everything that a step uses to its state after `done` of the step's items.
    pub fn seek(&mut self, position: usize, done: usize) -> Result<()> {
        self.frame.steps[position].ensure_known()?;
        let from = match self.progress {
            Some((step, from)) if step == position && from <= done => from,
            _ => self.prepare(position).map(|()| 0)?,
        };
        self.spoil(position);
        if from < done {
            self.run(position, from..done, Run::default())?;
        }
        self.progress = Some((position, done));
        Ok(())
    }

    /// Brings what a draw or a dispatch reads to the state in which its shaders found it.
    pub fn seek_inputs(&mut self, position: usize, item: usize) -> Result<()> {
        let frame = self.frame.clone();
        if frame.steps[position].has_stores || frame.steps[position].unrepeatable.is_some() {
            return self.seek(position, item);
        }
        let read = frame.steps[position].uses.iter().filter(|used| used.access == Access::Reads);
        self.load(&read.filter_map(|it| Some((&it.part, it.input.as_ref()?))).collect::<Vec<_>>())
    }

    /// Notes that a step has run in part, so that what it writes must be loaded again before use.
    pub fn spoil(&mut self, position: usize) {
        self.frame.steps[position].written().for_each(|part| _ = self.held.remove(&part.id()));
        self.progress = None;
    }

    /// Like [`Self::spoil`], after a run of the step's shaders that drew to other targets.
    pub fn spoil_stores(&mut self, position: usize) {
        if self.frame.steps[position].has_stores {
            self.spoil(position);
        }
    }

    /// Runs a step from its start to its end.
    pub fn run_whole(&mut self, position: usize, run: Run<'_>) -> Result<()> {
        let frame = self.frame.clone();
        let step = &frame.steps[position];
        self.prepare(position)?;
        self.spoil(position);
        self.run(position, 0..step.item_count(), Run { is_end: true, ..run })?;
        self.held.extend(step.written().map(|part| (part.id(), Version::After(position))));
        Ok(())
    }

    /// Some bytes of each of these buffers, as the bench has them. Past the end they are zeros.
    pub fn read(&mut self, wanted: &[(&Resource, Range<u64>)]) -> Result<Vec<Vec<u8>>> {
        let (mut copies, mut total) = (Vec::new(), 0);
        for (resource, range) in wanted {
            let buffer = self.buffer(resource)?;
            let end = range.end.next_multiple_of(4).min(buffer.size() / 4 * 4);
            let (start, at) = ((range.start / 4 * 4).min(end), total);
            total += end - start;
            copies.push((buffer, start, at..total));
        }
        let Some((resource, _)) = wanted.first() else { return Ok(Vec::new()) };
        let all = resource.gpu.fetch(total.max(4), |encoder, target| {
            for (buffer, start, at) in &copies {
                encoder.copy_buffer_to_buffer(buffer, *start, target, at.start, at.end - at.start);
            }
        })?;
        let bytes = wanted.iter().zip(copies).map(|((_, range), (_, start, at))| {
            let copied = &all[at.start as usize..at.end as usize];
            let mut bytes =
                copied.get((range.start - start) as usize..).unwrap_or_default().to_vec();
            bytes.resize(range.end.saturating_sub(range.start) as usize, 0);
            bytes
        });
        Ok(bytes.collect())
    }

    /// Brings everything that a step uses to its state before the step, where that is known.
    pub fn prepare(&mut self, position: usize) -> Result<()> {
        let frame = self.frame.clone();
        let uses = frame.steps[position].uses.iter();
        let inputs = uses.filter_map(|it| Some((&it.part, it.input.as_ref()?)));
        self.load(&Vec::from_iter(inputs.filter(|it| !matches!(it.1, Version::Unknown(_)))))
    }

    /// Brings parts to versions that they all had at one time.
    fn load(&mut self, wanted: &[(&Part, &Version)]) -> Result<()> {
        let frame = self.frame.clone();
        let unsaved = |bench: &Self, part: &Part, version: &Version| match *version {
            Version::After(step) if !bench.saved.contains_key(&(step, part.id())) => Some(step),
            _ => None,
        };
        if let Some((_, Version::Unknown(why))) =
            wanted.iter().find(|it| matches!(it.1, Version::Unknown(_)))
        {
            bail!("{why}");
        }
        if wanted.iter().any(|it| !self.holds(it.0, it.1) && unsaved(self, it.0, it.1).is_some()) {
            // Run in order, each of these steps finds its inputs saved, or left by an earlier one.
            let mut steps = BTreeSet::new();
            let mut waiting: Vec<_> =
                wanted.iter().filter_map(|it| unsaved(self, it.0, it.1)).collect();
            while let Some(step) = waiting.pop() {
                if steps.insert(step) {
                    let uses = frame.steps[step].uses.iter();
                    waiting
                        .extend(uses.filter_map(|it| unsaved(self, &it.part, it.input.as_ref()?)));
                }
            }
            for step in steps {
                self.run_whole(step, Run::default())?;
                self.save(step);
            }
        }
        let mut copies = Vec::new();
        for &(part, version) in wanted {
            if !self.holds(part, version) {
                let source = match version {
                    Version::Kept(kept) => kept.copy.get(),
                    Version::After(step) => self.saved.get(&(*step, part.id())),
                    Version::Unknown(_) => None,
                };
                let source =
                    source.map_or((part.resource.real.clone(), true), |it| (it.clone(), false));
                copies.push((part, source, self.stand_in(&part.resource)));
                self.held.insert(part.id(), version.clone());
                self.progress = None;
            }
        }
        if let Some((first, ..)) = copies.first() {
            first.resource.gpu.submit(|encoder| {
                for (part, (source, is_whole), target) in &copies {
                    part.copy(encoder, (source, *is_whole), (target, true));
                }
            });
        }
        Ok(())
    }

    fn holds(&self, part: &Part, version: &Version) -> bool {
        match (self.held.get(&part.id()), version) {
            (Some(Version::Kept(held)), Version::Kept(wanted)) => Rc::ptr_eq(held, wanted),
            (Some(Version::After(held)), Version::After(wanted)) => held == wanted,
            _ => !self.changing.contains(&part.resource.name.id),
        }
    }

    fn save(&mut self, position: usize) {
        let frame = self.frame.clone();
        frame.steps[position].gpu.submit(|encoder| {
            for part in frame.steps[position].written() {
                let key = (position, part.id());
                if self.saved_weight + part.weight() <= MOST_SAVED && !self.saved.contains_key(&key)
                {
                    self.saved_weight += part.weight();
                    let copy = part.copy_out(encoder, &self.stand_in(&part.resource));
                    self.saved.insert(key, copy);
                }
            }
        });
    }
}
