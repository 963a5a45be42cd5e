//! Gathers the steps of frames as the replay passes through them.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use wgpu::BufferUsages;

use super::{Frame, Kept, Step, Use, Version};
use crate::debugger::follow::*;
use crate::glue::contents::Reader;

/// The frames that are at hand, and the one that the replay is in.
#[derive(Default)]
pub struct Frames {
    ended: VecDeque<Rc<Frame>>,
    current: Frame,
    /// Whether some of the current frame has gone by without being kept.
    has_gap: bool,
    first_kept: u64,
    /// What the current frame's steps have last left in each part.
    written: HashMap<PartId, Version>,
    /// The textures of which each frame keeps what it finds, even where it overwrites that.
    watched: HashSet<u64>,
}

impl Frames {
    pub fn new(watched: HashSet<u64>) -> Self {
        Self { watched, ..Self::default() }
    }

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
            known.textures.all().for_each(|texture| self.keep_start(texture));
            let next = Frame { number: self.current.number + 1, ..Frame::default() };
            let mut frame = std::mem::replace(&mut self.current, next);
            if is_whole {
                frame.textures = known.textures.all().cloned().collect();
                frame.views = known.views.all().cloned().collect();
                frame.spread_doubts();
                self.ended.push_back(Rc::new(frame));
            }
            self.has_gap = false;
            self.written.clear();
        }
    }

    /// Hears that something other than a step is about to change or destroy a resource.
    pub fn will_change(&mut self, resource: &Rc<Resource>) {
        self.keep_start(resource);
        for part in Parts::all(resource).each() {
            Kept::rescue(&part);
            self.written.remove(&part.id());
        }
    }

    /// Turns commands that are about to run into steps, and keeps what they overwrite.
    pub fn plan(
        &mut self,
        submission: &Submission,
        gpu: Rc<Reader>,
        commands: Vec<(Origin, Command)>,
    ) -> Vec<Step> {
        if !self.is_keeping() {
            self.has_gap = true;
            return Vec::new();
        }
        let (mut steps, mut written) = (Vec::new(), HashMap::new());
        for (number, (origin, command)) in commands.into_iter().enumerate() {
            let (touches, has_stores) = command.touches();
            let mut uses = BTreeMap::<PartId, Use>::new();
            for (part, access) in touches.iter().flat_map(|it| it.0.each().map(|part| (part, it.1)))
            {
                let used = uses.entry(part.id()).or_insert(Use { part, access, input: None });
                used.access = if used.access == access { access } else { Access::Writes };
            }
            for (id, used) in uses.iter_mut().filter(|it| it.1.access != Access::Overwrites) {
                let doubted = submission.doubts.get(&(number, *id)).cloned().map(Version::Unknown);
                let left = doubted.or_else(|| written.get(id).or(self.written.get(id)).cloned());
                used.input = left.or_else(|| present(&used.part));
            }
            let (gpu, submitted, uses) =
                (gpu.clone(), submission.call, uses.into_values().collect());
            let unrepeatable = matches!(command, Command::Rays(_)).then(|| {
                let call = origin.index;
                format!(
                    "what call {call} writes cannot be shown: a ray-tracing pass is not run again"
                )
                .into()
            });
            let has_run = true;
            let step =
                Step { origin, command, gpu, submitted, has_run, uses, has_stores, unrepeatable };
            let result = Version::After(self.current.steps.len() + number);
            written.extend(step.written().map(|part| (part.id(), result.clone())));
            steps.push(step);
        }
        for Use { part, access, .. } in steps.iter().flat_map(|step| &step.uses) {
            self.keep_start(&part.resource);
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
            if has_run {
                self.outdate(step.origin, &step.command);
            } else {
                (step.has_run, step.uses) = (false, Vec::new());
            }
            let result = Version::After(self.current.steps.len());
            self.written.extend(step.written().map(|part| (part.id(), result.clone())));
            self.current.steps.push(step);
        }
    }

    /// Adds the commands of an encoder that wgpu refused to finish at this call.
    pub fn add_refused(&mut self, call: u64, gpu: &Rc<Reader>, commands: Vec<(Origin, Command)>) {
        self.has_gap |= !self.is_keeping();
        self.current.steps.extend(commands.into_iter().map(|(origin, command)| Step {
            origin,
            command,
            gpu: gpu.clone(),
            submitted: call,
            has_run: false,
            uses: Vec::new(),
            has_stores: false,
            unrepeatable: None,
        }));
    }

    /// Holds on to what a watched texture has now, unless this frame has done so already.
    fn keep_start(&mut self, resource: &Rc<Resource>) {
        if self.watched.contains(&resource.name.id) && self.is_keeping() {
            for part in Parts::all(resource).each() {
                self.current.starts.entry(part.id()).or_insert_with(|| Kept::of(&part));
            }
        }
    }

    /// Follows a build of acceleration structures. The passes that used them can no longer be run
    /// again. A frame that has ended is let go, so that a new replay can stop short of the build.
    fn outdate(&mut self, build: Origin, command: &Command) {
        let Command::Build(structures) = command else { return };
        self.ended.retain(|frame| frame.users_of(structures).is_empty());
        for position in self.current.users_of(structures) {
            let step = &mut self.current.steps[position];
            let why = format!(
                "the pass at call {} cannot be run again: call {} then rebuilds an acceleration \
                 structure that it uses, and those cannot be copied",
                step.origin.index, build.index
            );
            step.unrepeatable.get_or_insert(why.into());
        }
    }
}

/// What a part holds now. A buffer that is only for mapping has nothing that the GPU can read.
fn present(part: &Part) -> Option<Version> {
    let buffer = part.resource.real.buffer();
    let is_readable = buffer.is_none_or(|buffer| buffer.usage().contains(BufferUsages::COPY_SRC));
    is_readable.then(|| Version::Kept(Kept::of(part)))
}
