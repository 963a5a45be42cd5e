//! A declaration's facts, as one major version of the library sees them.

use super::library::{LIBRARY, Marks};
use crate::generate::Error;
use crate::interface::{RustFacts, Version};
use crate::model::{Api, Decl};

/// One declaration, as seen by one major version of the library.
#[derive(Clone, Copy)]
pub struct Annotated<'a> {
    pub api: &'a Api,
    pub decl: &'a Decl,
    pub rust: RustFacts<'a>,
    pub major: u32,
}

impl Annotated<'_> {
    pub fn refuse<T>(self, message: impl Into<String>) -> Result<T, Error> {
        Err(Error::unsupported(self.api, self.decl.name_span, message.into()))
    }

    pub fn is_present(self) -> Result<bool, Error> {
        let number = |version| match version {
            None => Ok(self.major.into()),
            Some(Version::Major(number)) => Ok(number),
            Some(Version::Dotted(text)) => {
                self.refuse(format!("{LIBRARY} has major versions such as 31, not {text:?}"))
            }
        };
        Ok((number(self.rust.since)?..=number(self.rust.until)?).contains(&self.major.into()))
    }

    /// The library's path to this type.
    pub fn native(self) -> String {
        let path = self.rust.native.unwrap_or(&self.decl.name);
        if path.starts_with("std::") { path.to_owned() } else { format!("{LIBRARY}::{path}") }
    }

    pub fn feature(self) -> Option<String> {
        self.rust.feature.map(str::to_owned)
    }

    pub fn marks(self) -> Marks {
        Marks {
            nonzero: self.rust.nonzero_until.is_some_and(|last| last >= self.major.into()),
            storage: self.rust.storage,
            borrowed: self.rust.is_borrowed,
            copied: self.rust.is_copied,
            public: self.rust.is_public,
            iterator: self.rust.is_iterator,
        }
    }
}
