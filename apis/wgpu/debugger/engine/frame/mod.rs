//! A frame's steps, and for each the contents that it starts from.

mod bench;
mod encode;
mod frames;
mod groups;
mod kept;
mod pipelines;
mod tap;
mod wrapper;

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, bail, ensure};
pub use bench::Bench;
pub use encode::Run;
pub use frames::Frames;
pub use kept::Kept;
use pipelines::Built;
pub use pipelines::{Pipelines, Variant};
pub use tap::Tap;

use super::follow::*;
use super::query::At;
use crate::glue::contents::Reader;

#[derive(Default)]
pub struct Frame {
    pub number: u64,
    pub steps: Vec<Step>,
    /// The textures and views that were alive at its end.
    textures: Vec<Rc<Resource>>,
    views: Vec<Rc<View>>,
    /// What it found in each part of the watched textures, whether or not it needs that.
    starts: HashMap<PartId, Rc<Kept>>,
}

/// The error for contents that were not kept, since no step of the frame depends on them. A replay
/// that watches the texture keeps them.
#[derive(Debug)]
pub struct Unkept(pub Name);

impl fmt::Display for Unkept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "what {} held by then was not kept", self.0)
    }
}

impl std::error::Error for Unkept {}

/// A pass, a copy or an upload.
pub struct Step {
    pub origin: Origin,
    pub command: Command,
    pub gpu: Rc<Reader>,
    /// The call that gave it to the queue, or at which its encoder failed.
    pub submitted: u64,
    /// False if wgpu refused that call.
    pub has_run: bool,
    pub uses: Vec<Use>,
    /// Whether a shader of it may write through a binding.
    pub has_stores: bool,
    /// Why running it again would not do what it did, though its inputs are known.
    pub unrepeatable: Option<Rc<str>>,
}

pub struct Use {
    pub part: Part,
    pub access: Access,
    /// What the part held before. It is missing if the step overwrites all of that.
    pub input: Option<Version>,
}

/// One state of a part.
#[derive(Clone)]
pub enum Version {
    Kept(Rc<Kept>),
    /// As this step of the frame left it.
    After(usize),
    /// It cannot be known, for this reason.
    Unknown(Rc<str>),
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

    /// Why what it does cannot be known, if that is so.
    pub fn doubt(&self) -> Option<&Rc<str>> {
        let unknown = self.uses.iter().find_map(|used| match &used.input {
            Some(Version::Unknown(why)) => Some(why),
            _ => None,
        });
        self.unrepeatable.as_ref().or(unknown)
    }

    pub fn ensure_known(&self) -> Result<()> {
        self.doubt().map_or(Ok(()), |why| bail!("{why}"))
    }

    /// What it leaves in the parts that it writes, if it has this position in its frame.
    fn result(&self, position: usize) -> Version {
        self.doubt().map_or(Version::After(position), |why| Version::Unknown(why.clone()))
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
    pub fn encoded(&self, at: At) -> Result<(&Pass, usize, &Work)> {
        let found = self.step(at)?.pass().zip(at.item);
        let found = found.and_then(|(pass, item)| Some((pass, item, pass.items[item].work()?)));
        found.context("it is neither a draw nor a dispatch")
    }

    /// Like [`Self::encoded`], but fails if wgpu refused to run it.
    pub fn work(&self, at: At) -> Result<(&Pass, usize, &Work)> {
        let (found, Step { has_run, submitted, .. }) = (self.encoded(at)?, self.step(at)?);
        ensure!(*has_run, "it did not run, since wgpu refused call {submitted}");
        Ok(found)
    }

    /// What a part holds after a step, if that was kept.
    pub fn version(&self, part: &Part, after: usize) -> Option<Version> {
        let start = || self.starts.get(&part.id()).cloned().map(Version::Kept);
        let uses = self.steps.iter().enumerate();
        let uses = uses.filter_map(|(at, it)| {
            Some((at, it.uses.iter().find(|it| it.part.id() == part.id())?))
        });
        match uses.clone().take_while(|(at, _)| *at <= after).last() {
            Some((at, used)) if used.access != Access::Reads => Some(self.steps[at].result(at)),
            Some((_, used)) => used.input.clone(),
            None if let Some((_, used)) = uses.clone().next() => used.input.clone().or_else(start),
            None if self.starts.contains_key(&part.id()) => start(),
            None => {
                let changed = part.resource.changed.borrow().get(&[part.mip, part.layer]).copied();
                changed.is_none_or(|it| it < self.number).then(|| Version::Kept(Kept::of(part)))
            }
        }
    }

    /// The steps that have run with one of these acceleration structures bound.
    fn users_of(&self, structures: &[wgpu::Tlas]) -> Vec<usize> {
        let uses =
            |step: &Step| step.has_run && step.pass().is_some_and(|it| it.binds_any(structures));
        (0..self.steps.len()).filter(|at| uses(&self.steps[*at])).collect()
    }

    /// Has each step doubt the inputs that come from a step which is in doubt.
    fn spread_doubts(&mut self) {
        for position in 0..self.steps.len() {
            let (earlier, rest) = self.steps.split_at_mut(position);
            for input in rest[0].uses.iter_mut().filter_map(|used| used.input.as_mut()) {
                if let Version::After(step) = *input {
                    *input = earlier[step].result(step);
                }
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
                None if *id == receiver && index >= end.index => return Some(self.at(at, None)),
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
