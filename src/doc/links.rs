//! Where each declaration is documented.

use rustc_hash::FxHashMap;

use crate::browse::{self, Kind};
use crate::model::{Api, Target};

/// File systems allow 255 bytes.
const LONGEST_STEM: usize = 120;

pub struct Links<'a> {
    api: &'a Api,
    files: FxHashMap<Target, String>,
    by_title: FxHashMap<String, Target>,
}

impl<'a> Links<'a> {
    /// Gives each of `targets` a file, whose name differs from the others even if case is ignored.
    pub fn new(api: &'a Api, targets: &[Target]) -> Self {
        let mut links = Self { api, files: FxHashMap::default(), by_title: FxHashMap::default() };
        let mut taken = FxHashMap::default();
        for &target in targets {
            let title = browse::title(api, target);
            let mut stem =
                format!("{}.{}", Kind::of(api, target).noun(), deunicode::deunicode(&title));
            stem.retain(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '.'));
            stem.truncate(LONGEST_STEM);
            let file =
                match *taken.entry(stem.to_lowercase()).and_modify(|it| *it += 1).or_insert(1) {
                    1 => format!("{stem}.html"),
                    repeat => format!("{stem}-{repeat}.html"),
                };
            links.files.insert(target, file);
            links.by_title.entry(title).or_insert(target);
        }
        links
    }

    /// The declaration whose page has `target`.
    pub fn page_of(&self, target: Target) -> Target {
        let api = self.api;
        match target {
            Target::Entry(id, _) => Target::Type(api[id].ty),
            Target::Field(id, _) => Target::Type(api[id].ty),
            Target::Variant(id, _) => Target::Type(api[id].ty),
            Target::Function(id) if let Some(instance) = &api[id].instance => {
                Target::Generic(instance.generic)
            }
            _ => target,
        }
    }

    /// The relative address of `target`. Builtins, parameters and locals have none.
    pub fn href(&self, target: Target) -> Option<String> {
        let file = self.files.get(&self.page_of(target))?;
        Some(match target {
            Target::Entry(..) | Target::Field(..) | Target::Variant(..) => {
                format!("{file}#{}", self.anchor(target))
            }
            _ => file.clone(),
        })
    }

    /// The id of a member's row.
    pub fn anchor(&self, member: Target) -> String {
        format!("member.{}", browse::name(self.api, member))
    }

    /// What a name in running text stands for: a declaration, a method, or `Type.member`.
    pub fn find(&self, name: &str) -> Option<Target> {
        self.by_title.get(name).copied().or_else(|| {
            let (owner, member) = name.rsplit_once('.')?;
            let members = self.api.members(*self.by_title.get(owner)?);
            members.into_iter().find(|&it| browse::name(self.api, it) == member)
        })
    }
}
