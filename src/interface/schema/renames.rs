//! The names that things had before, by which a tool reads older traces.

use super::Builder;
use super::wire::{Names, Rename};
use crate::model::{Api, Decl, Function, Known, Target};

impl Builder<'_> {
    pub(super) fn renames(&self) -> Vec<Rename> {
        let (api, mut all) = (self.api, Vec::new());
        let mut add = |among: &dyn Fn() -> Names, from: &str, to: &str| {
            all.push(Rename { among: among(), from: from.to_owned(), to: to.to_owned() });
        };
        for (index, &id) in self.ids.iter().enumerate() {
            let name = &self.wire.commands[index].name;
            let shared = self.tables.commands[index].shared_drop.map(|at| &self.wire.commands[at]);
            for former in former_titles(api, &api[id], self.memory.is_none()) {
                add(&|| Names::Commands, &former, name);
                if let Some(shared) = shared {
                    add(&|| Names::Commands, &format!("{former}.shared"), &shared.name);
                }
            }
            for param in &api[id].params {
                for former in former_names(&param.decl) {
                    add(&|| Names::Params(name.clone()), former, &param.decl.name);
                }
            }
        }
        for (ty, decl) in api.types.iter().filter_map(|(ty, _)| Some((ty, api.type_decl(ty)?))) {
            former_names(decl).for_each(|former| add(&|| Names::Types, former, &decl.name));
            for member in api.members(Target::Type(ty)).into_iter().filter_map(|it| it.decl(api)) {
                for former in former_names(member) {
                    add(&|| Names::Members(decl.name.clone()), former, &member.name);
                }
            }
        }
        all
    }
}

fn former_names(decl: &Decl) -> impl Iterator<Item = &str> {
    let annotations = decl.annotations.all(Known::RenamedFrom);
    annotations.flat_map(|it| (0..it.args.len()).filter_map(|position| it.string(position)))
}

/// Where a method is recorded as `Receiver.name`, renaming either part renames it.
fn former_titles(api: &Api, command: &Function, is_qualified: bool) -> Vec<String> {
    let receiver = command.receiver.and_then(|ty| api.type_decl(ty)).filter(|_| is_qualified);
    let Some(receiver) = receiver else {
        return former_names(&command.decl).map(str::to_owned).collect();
    };
    let receivers = [&*receiver.name].into_iter().chain(former_names(receiver));
    let titles = receivers.flat_map(|receiver| {
        let names = [&*command.decl.name].into_iter().chain(former_names(&command.decl));
        names.map(move |name| format!("{receiver}.{name}"))
    });
    titles.skip(1).collect()
}
