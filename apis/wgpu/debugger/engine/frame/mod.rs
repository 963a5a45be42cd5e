//! A frame's steps, and for each the contents that it starts from.

mod bench;
mod encode;
mod groups;
mod kept;
mod pipelines;
mod tap;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, bail};
pub use bench::Bench;
pub use encode::Run;
pub use kept::Kept;
use pipelines::Built;
pub use pipelines::{Pipelines, Variant};
pub use tap::Tap;
use wgpu::BufferUsages;

use super::follow::*;
use super::query::At;
use crate::glue::contents::Reader;

#[derive(Default)]
pub struct Frame {
    pub number: u64,
    pub steps: Vec<Step>,
    /// Those that were alive at its end.
    textures: Vec<Rc<Resource>>,
    views: Vec<Rc<View>>,
}

/// A pass, a copy or an upload.
pub struct Step {
    pub origin: Origin,
    pub command: Command,
    pub gpu: Rc<Reader>,
    /// The call that gave it to the queue.
    pub submitted: u64,
    /// False if wgpu refused that call.
    pub has_run: bool,
    pub uses: Vec<Use>,
    /// Whether a shader of it may write through a binding.
    pub has_stores: bool,
}

pub struct Use {
    pub part: Part,
    pub access: Access,
    /// Missing if the step cannot tell what the part held.
    pub input: Option<Version>,
}

/// One state of a part.
#[derive(Clone)]
pub enum Version {
    Kept(Rc<Kept>),
    /// As this step of the frame left it.
    After(usize),
}

impl Step {
    pub fn pass(&self) -> Option<&Pass> {
        if let Command::Pass(pass) = &self.command { Some(pass) } else { None }
    }

    pub fn item_count(&self) -> usize {
        self.pass().map_or(1, |pass| pass.items.len())
    }

    pub fn written(&self) -> impl Iterator<Item = &Part> {
        self.uses.iter().filter(|it| it.access != Access::Reads).map(|it| &it.part)
    }

    pub fn writes(&self, part: &Part) -> bool {
        self.written().any(|written| written.id() == part.id())
    }
}

impl Frame {
    pub fn at(&self, step: usize, item: Option<usize>) -> At {
        At { frame: self.number, step, item }
    }

    pub fn step(&self, at: At) -> Result<&Step> {
        let step = self.steps.get(at.step).filter(|it| at.item.unwrap_or(0) < it.item_count());
        step.context("the frame has no such step")
    }

    /// The draw or dispatch at a moment, and its position in its pass.
    pub fn work(&self, at: At) -> Result<(&Pass, usize, &Work)> {
        let step = self.step(at)?;
        let found = step.pass().zip(at.item);
        let found = found.and_then(|(pass, item)| Some((pass, item, pass.items[item].work()?)));
        if found.is_some() && !step.has_run {
            bail!("it did not run, since wgpu refused the submission at call {}", step.submitted);
        }
        found.context("it is neither a draw nor a dispatch")
    }

    /// What a part holds after a step, if the frame knows.
    pub fn version(&self, part: &Part, after: usize) -> Option<Version> {
        let uses = self.steps.iter().enumerate();
        let uses = uses.filter_map(|(at, it)| {
            Some((at, it.uses.iter().find(|it| it.part.id() == part.id())?))
        });
        match uses.clone().take_while(|(at, _)| *at <= after).last() {
            Some((at, used)) if used.access != Access::Reads => Some(Version::After(at)),
            Some((_, used)) => used.input.clone(),
            None if let Some((_, used)) = uses.clone().next() => used.input.clone(),
            None => {
                let changed = part.resource.changed.borrow().get(&[part.mip, part.layer]).copied();
                changed.is_none_or(|it| it < self.number).then(|| Version::Kept(Kept::of(part)))
            }
        }
    }

    /// The texture with this id, or the view with it and that view's texture.
    pub fn texture(&self, id: u64) -> Result<(Rc<Resource>, Option<Rc<View>>)> {
        let used = self.steps.iter().flat_map(|step| &step.uses).map(|it| &it.part.resource);
        if let Some(texture) = used.chain(&self.textures).find(|it| it.name.id == id) {
            return Ok((texture.clone(), None));
        }
        let passes = || self.steps.iter().filter_map(Step::pass);
        let attached = passes().flat_map(|pass| &pass.targets).flat_map(|targets| {
            let colours = targets.colours.iter().flatten();
            let colours = colours.flat_map(|it| it.resolve.iter().chain([&it.view]));
            colours.chain(targets.depth.iter().map(|depth| &depth.view))
        });
        let works = passes().flat_map(|pass| &pass.items).filter_map(Item::work);
        let entries = works.flat_map(|it| it.bound.groups.values()).flat_map(|it| &it.0.entries);
        let bound =
            entries.flat_map(|it| if let Bound::Views(it) = &it.bound { &it[..] } else { &[] });
        let view = self.views.iter().chain(attached).chain(bound).find(|view| view.name.id == id);
        let view = view.with_context(|| format!("frame {} has no texture #{id}", self.number))?;
        Ok((view.parts.resource.clone(), Some(view.clone())))
    }

    /// The last step that was submitted by this call or before it.
    pub fn last_run_by(&self, index: u64) -> Option<At> {
        Some(self.at(self.steps.iter().rposition(|step| step.submitted <= index)?, None))
    }

    /// The moment after a call on an encoder, a pass or a bundle, if that ran in this frame.
    pub fn last_encoded_by(&self, receiver: u64, index: u64) -> Option<At> {
        let in_pass = |(at, step): (usize, &Step)| {
            let Pass { id, items, end, .. } = step.pass()?;
            let item = match items.iter().position(|it| it.origin.index == index) {
                None if *id == receiver && index >= *end => return Some(self.at(at, None)),
                _ if *id == receiver => {
                    items.iter().rposition(|it| it.via.unwrap_or(it.origin.index) <= index)
                }
                None => items.iter().position(|it| {
                    it.via.is_some() && it.origin.receiver == receiver && it.origin.index >= index
                }),
                exact => exact,
            };
            Some(self.at(at, Some(item?)))
        };
        self.steps.iter().enumerate().find_map(in_pass).or_else(|| {
            let is_before = |it: &Step| it.origin.receiver == receiver && it.origin.index <= index;
            Some(self.at(self.steps.iter().rposition(is_before)?, None))
        })
    }
}

/// The frames that are at hand, and the one that the replay is in.
#[derive(Default)]
pub struct Frames {
    ended: VecDeque<Rc<Frame>>,
    current: Frame,
    /// Whether some of the current frame has gone by without being kept.
    has_gap: bool,
    first_kept: u64,
    /// The step of the current frame that last wrote each part.
    writers: HashMap<PartId, usize>,
}

impl Frames {
    pub fn get(&self, number: u64) -> Option<Rc<Frame>> {
        self.ended.iter().find(|frame| frame.number == number).cloned()
    }

    /// Whether it is too late to keep this frame.
    pub fn has_missed(&self, number: u64) -> bool {
        number < self.current.number || (number == self.current.number && self.has_gap)
    }

    pub fn keep_from(&mut self, first: u64) {
        self.first_kept = first;
        self.ended.retain(|frame| frame.number >= first);
    }

    pub fn is_keeping(&self) -> bool {
        self.current.number >= self.first_kept
    }

    /// Ends the frames before this one.
    pub fn enter(&mut self, number: u64, known: &Catalog) {
        while self.current.number < number {
            let is_whole = self.is_keeping() && !self.has_gap;
            let next = Frame { number: self.current.number + 1, ..Frame::default() };
            let mut frame = std::mem::replace(&mut self.current, next);
            if is_whole {
                frame.textures = known.textures.all().cloned().collect();
                frame.views = known.views.all().cloned().collect();
                self.ended.push_back(Rc::new(frame));
            }
            self.has_gap = false;
            self.writers.clear();
        }
    }

    /// Hears that something other than a step is about to change or destroy a resource.
    pub fn will_change(&mut self, resource: &Rc<Resource>) {
        for part in Parts::all(resource).each() {
            Kept::rescue(&part);
            self.writers.remove(&part.id());
        }
    }

    /// Turns commands that are about to run into steps, and keeps what they overwrite.
    pub fn plan(
        &mut self,
        call: u64,
        gpu: Rc<Reader>,
        commands: Vec<(Origin, Command)>,
    ) -> Vec<Step> {
        if !self.is_keeping() {
            self.has_gap = true;
            return Vec::new();
        }
        let (mut steps, mut writers) = (Vec::new(), HashMap::new());
        for (position, (origin, command)) in (self.current.steps.len()..).zip(commands) {
            let (touches, has_stores) = command.touches();
            let mut uses = BTreeMap::<PartId, Use>::new();
            for (part, access) in touches.iter().flat_map(|it| it.0.each().map(|part| (part, it.1)))
            {
                let used = uses.entry(part.id()).or_insert(Use { part, access, input: None });
                used.access = if used.access == access { access } else { Access::Writes };
            }
            for (id, used) in uses.iter_mut().filter(|it| it.1.access != Access::Overwrites) {
                let writer = writers.get(id).or(self.writers.get(id));
                used.input = writer.map(|at| Version::After(*at)).or_else(|| present(&used.part));
            }
            let (gpu, uses) = (gpu.clone(), uses.into_values().collect());
            let step =
                Step { origin, command, gpu, submitted: call, has_run: true, uses, has_stores };
            writers.extend(step.written().map(|part| (part.id(), position)));
            steps.push(step);
        }
        for Use { part, access, .. } in steps.iter().flat_map(|step| &step.uses) {
            // The program may map it again at any time, and then it cannot be copied.
            let mappable = BufferUsages::MAP_READ | BufferUsages::MAP_WRITE;
            let buffer = part.resource.real.buffer();
            if *access != Access::Reads || buffer.is_some_and(|it| it.usage().intersects(mappable))
            {
                Kept::rescue(part);
                part.resource
                    .changed
                    .borrow_mut()
                    .insert([part.mip, part.layer], self.current.number);
            }
        }
        steps
    }

    /// Adds the planned steps, once wgpu has run or refused them.
    pub fn add(&mut self, steps: Vec<Step>, has_run: bool) {
        for mut step in steps {
            if !has_run {
                (step.has_run, step.uses) = (false, Vec::new());
            }
            self.writers.extend(step.written().map(|part| (part.id(), self.current.steps.len())));
            self.current.steps.push(step);
        }
    }
}

/// What a part holds now. A buffer that is only for mapping has nothing that the GPU can read.
fn present(part: &Part) -> Option<Version> {
    let buffer = part.resource.real.buffer();
    let is_readable = buffer.is_none_or(|buffer| buffer.usage().contains(BufferUsages::COPY_SRC));
    is_readable.then(|| Version::Kept(Kept::of(part)))
}
