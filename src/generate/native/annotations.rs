//! Reads the annotations that tie a declaration to the library.

use super::binding::{Glue, Join, LIBRARY, Marks, Replayed, Sharing, Storage};
use crate::generate::Error;
use crate::model::{Api, Decl};

/// One declaration, as seen by one major version of the library.
#[derive(Clone, Copy)]
pub struct Annotated<'a> {
    pub api: &'a Api,
    pub decl: &'a Decl,
    pub major: u32,
}

impl<'a> Annotated<'a> {
    pub fn has(self, name: &str) -> bool {
        self.decl.annotations.has(name)
    }

    pub fn refuse<T>(self, message: impl Into<String>) -> Result<T, Error> {
        Err(Error::unsupported(self.api, self.decl.name_span, message.into()))
    }

    pub fn is_present(self) -> bool {
        let major = self.major.into();
        self.number("since").is_none_or(|first| first <= major)
            && self.number("until").is_none_or(|last| major <= last)
    }

    pub fn number(self, name: &str) -> Option<i128> {
        self.decl.annotations.get(name)?.int(0)
    }

    /// A string argument, which may only spell a name or a path: it goes into code unquoted.
    pub fn word(self, name: &str, position: usize) -> Result<Option<&'a str>, Error> {
        let word = self.decl.annotations.get(name).and_then(|found| found.string(position));
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        match word {
            Some(word) if !word.split("::").all(is_name) => {
                self.refuse(format!("`@{name}` takes a name or a path, not {word:?}"))
            }
            _ => Ok(word),
        }
    }

    /// The library's path to this type.
    pub fn native(self) -> Result<String, Error> {
        let path = self.word("native", 0)?.unwrap_or(&self.decl.name);
        Ok(if path.starts_with("std::") { path.to_owned() } else { format!("{LIBRARY}::{path}") })
    }

    pub fn feature(self) -> Result<Option<String>, Error> {
        Ok(self.word("feature", 0)?.map(str::to_owned))
    }

    pub fn glue(self) -> Result<Glue, Error> {
        let everywhere = self.has("glue");
        match self.word("glue", 0)? {
            None => Ok(Glue { capture: everywhere, replay: everywhere }),
            Some("capture") => Ok(Glue { capture: true, replay: false }),
            Some("replay") => Ok(Glue { capture: false, replay: true }),
            Some("result") => Ok(Glue::default()),
            Some(_) => self.refuse(r#"`@glue` takes "capture", "replay", "result" or nothing"#),
        }
    }

    pub fn sharing(self) -> Sharing {
        self.first_of(&[("exclusive", Sharing::Exclusive), ("locked", Sharing::Locked)])
            .unwrap_or(Sharing::Shared)
    }

    pub fn replayed(self) -> Replayed {
        self.first_of(&[("inert", Replayed::Never), ("trusted", Replayed::IfTrusted)])
            .unwrap_or(Replayed::Always)
    }

    pub fn joins(self) -> Option<Join> {
        self.first_of(&[("slice", Join::Slice), ("range", Join::Range), ("part", Join::Part)])
    }

    pub fn marks(self) -> Result<Marks, Error> {
        let nonzero_here = self.number("nonzero").is_none_or(|last| last >= self.major.into());
        Ok(Marks {
            nonzero: self.has("nonzero") && nonzero_here,
            storage: self
                .first_of(&[("cow", Storage::Cow), ("owned", Storage::Owned)])
                .unwrap_or_default(),
            borrowed: self.has("borrowed"),
            copied: self.word("borrowed", 0)? == Some("backend"),
            public: self.has("public"),
            iterator: self.has("iterator"),
        })
    }

    fn first_of<T: Copy>(self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(name, _)| self.has(name)).map(|&(_, choice)| choice)
    }
}
