//! Finds the commands whose input cannot be known, because of how wgpu handles a discard.
//!
//! wgpu clears a discarded attachment before its next use. It decides that a command buffer needs
//! such a clear when its encoder finishes, but marks the attachment only when the discard is
//! submitted. A buffer that is finished before that and runs after it goes unnoticed: it reads
//! whatever the driver left, and what it writes is cleared at the next use. Running the same
//! commands again, one at a time, does neither.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::{Access, Command, Commands, Part, PartId, Parts, Targets};

/// What wgpu takes a part of an attachment to hold.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Memory {
    /// Nothing, as it is new or discarded.
    #[default]
    Blank,
    Filled,
    /// Nothing, though the submission at this call wrote to it.
    Unnoticed(u64),
}

/// A command buffer.
pub struct Finished {
    commands: Commands,
    /// For each command, the parts of attachments that it uses.
    uses: Vec<Vec<(Part, Access)>>,
    /// Those for which wgpu will look again whether they need clearing.
    watched: HashSet<PartId>,
}

impl Finished {
    pub fn now(commands: Commands) -> Self {
        let uses = Vec::from_iter(commands.iter().map(|(_, command)| attachments_used(command)));
        let parts = uses.iter().flatten().map(|(part, _)| part);
        let watched = parts.filter(|it| memory_of(it) != Memory::Filled).map(Part::id).collect();
        Self { commands, uses, watched }
    }
}

fn attachments_used(command: &Command) -> Vec<(Part, Access)> {
    let touches = command.touches().0.into_iter().filter(|(parts, _)| is_marked_by_discards(parts));
    let mut uses = Vec::new();
    touches.for_each(|(parts, access)| uses.extend(parts.each().map(|part| (part, access))));
    uses
}

/// Since wgpu 31, a discarded slice of a 3D texture is cleared within the same command buffer.
fn is_marked_by_discards(parts: &Parts) -> bool {
    parts.resource.real.texture().is_some_and(|texture| {
        texture.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT)
            && (cfg!(wgpu = "30") || texture.dimension() != wgpu::TextureDimension::D3)
    })
}

fn memory_of(part: &Part) -> Memory {
    part.resource.memory.borrow().get(&[part.mip, part.layer]).copied().unwrap_or_default()
}

/// What one call that runs commands will do.
pub struct Submission {
    pub call: u64,
    /// By a command's position and a part that it reads, why that part's contents are unknown.
    pub doubts: BTreeMap<(usize, PartId), Rc<str>>,
    changes: HashMap<PartId, (Part, Memory)>,
}

impl Submission {
    /// Also gives the commands, in order.
    pub fn of(call: u64, lists: Vec<Finished>) -> (Self, Commands) {
        let mut submission = Self { call, doubts: BTreeMap::new(), changes: HashMap::new() };
        let mut commands = Vec::new();
        for list in lists {
            submission.add(&list, commands.len());
            commands.extend(list.commands);
        }
        (submission, commands)
    }

    /// Notes that it has run.
    pub fn apply(self) {
        for (part, memory) in self.changes.into_values() {
            part.resource.memory.borrow_mut().insert([part.mip, part.layer], memory);
        }
    }

    fn add(&mut self, list: &Finished, start: usize) {
        let (mut met, mut discarded) = (HashSet::new(), HashMap::new());
        for (position, ((origin, command), uses)) in
            (start..).zip(list.commands.iter().zip(&list.uses))
        {
            for (part, access) in uses {
                if met.insert(part.id()) && !self.meet(part, *access, list) {
                    self.doubts.insert((position, part.id()), doubt(origin.index, part));
                }
                // Within one command buffer, wgpu sees the discard.
                if discarded.remove(&part.id()).is_some() && *access != Access::Overwrites {
                    self.set(part, Memory::Filled);
                }
            }
            let Command::Pass(pass) = command else { continue };
            let views = pass.targets.iter().flat_map(Targets::discarded);
            let views = views.filter(|view| is_marked_by_discards(&view.parts));
            discarded.extend(views.flat_map(|it| it.parts.each().take(1)).map(|it| (it.id(), it)));
        }
        discarded.values().for_each(|part| self.set(part, Memory::Blank));
    }

    /// Follows a command buffer's first use of a part. Says whether that finds what it should.
    fn meet(&mut self, part: &Part, access: Access, list: &Finished) -> bool {
        let memory = self.changes.get(&part.id()).map_or_else(|| memory_of(part), |it| it.1);
        let is_watched = list.watched.contains(&part.id());
        if is_watched {
            self.set(part, Memory::Filled);
        } else if memory != Memory::Filled && access != Access::Reads {
            self.set(part, Memory::Unnoticed(self.call));
        }
        match memory {
            _ if access == Access::Overwrites => true,
            Memory::Filled => true,
            Memory::Blank => is_watched,
            // Between submissions, the tools' own reading would have it cleared.
            Memory::Unnoticed(call) => !is_watched && call == self.call,
        }
    }

    fn set(&mut self, part: &Part, memory: Memory) {
        self.changes.insert(part.id(), (part.clone(), memory));
    }
}

fn doubt(call: u64, part: &Part) -> Rc<str> {
    let name = &part.resource.name;
    let text = format!(
        "what call {call} finds in {name} cannot be known: an encoder that uses it was finished \
         before an earlier pass that discards it was submitted, so wgpu clears it at the wrong time"
    );
    text.into()
}
