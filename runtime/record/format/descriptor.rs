//! A trace's open file, inside a program that does not know of it.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use crate::os;

/// A file that is being written.
#[derive(Debug)]
pub(super) struct Descriptor {
    file: Option<File>,
    /// Present inside a recorded program, which may close the descriptor and reuse its number.
    home: Option<(PathBuf, os::FileId)>,
}

impl Descriptor {
    /// A file that nothing else in this process touches.
    pub fn own(file: File) -> Self {
        Self { file: Some(file), home: None }
    }

    /// A file that is checked before each use, and opened again if it has gone.
    pub fn guarded(file: File, path: PathBuf) -> io::Result<Self> {
        let id = os::file_id(&file)?;
        Ok(Self { file: Some(os::hold(file)), home: Some((path, id)) })
    }

    pub fn get(&mut self) -> io::Result<&File> {
        self.forget_if_taken();
        let file = match (self.file.take(), &self.home) {
            (Some(file), _) => file,
            (None, Some((path, id))) => {
                let file = File::options().read(true).write(true).open(path)?;
                if os::file_id(&file)? != *id {
                    return Err(io::Error::other("another file has taken the trace's name"));
                }
                os::hold(file)
            }
            (None, None) => return Err(io::Error::other("the trace is closed")),
        };
        Ok(self.file.insert(file))
    }

    /// Closes a guarded file until it is next needed.
    pub fn release(&mut self) {
        self.forget_if_taken();
        self.file.take_if(|_| self.home.is_some());
    }

    fn forget_if_taken(&mut self) {
        let Some((_, id)) = &self.home else { return };
        let is_ours = |file: &File| os::file_id(file).is_ok_and(|it| it == *id);
        // Closing it would close the program's file.
        std::mem::forget(self.file.take_if(|file| !is_ours(file)));
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        self.forget_if_taken();
    }
}
