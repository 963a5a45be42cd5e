//! How a program turns recording on.

use std::io;
use std::path::{Path, PathBuf};

#[cfg(not(target_family = "wasm"))]
#[allow(unused_imports, reason = "an attached wgpu has these methods itself")]
use crate::glue::attached::Unattached as _;

/// Records everything made from `instance` to the file that `APIC_TRACE` names.
///
/// Without that variable, and on the web, it returns the instance untouched. If the file cannot
/// be written, it says so on stderr and does the same.
pub fn wrap(instance: wgpu::Instance) -> wgpu::Instance {
    #[cfg(not(target_family = "wasm"))]
    if !crate::glue::is_wrapped(&instance)
        && !instance.apic_is_attached()
        && let Some(recorder) = crate::glue::start_from_env()
    {
        return crate::glue::record(instance, None, recorder);
    }
    instance
}

/// Marks the end of a frame in a program that never presents. Without capture it does nothing.
pub fn end_frame(queue: &wgpu::Queue) {
    #[cfg(not(target_family = "wasm"))]
    {
        crate::glue::end_frame(queue);
        queue.apic_end_attached_frame();
    }
    #[cfg(target_family = "wasm")]
    let _ = queue;
}

/// Sets up a recording from code, whatever the environment says.
#[derive(Clone, Debug)]
#[must_use]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "the web has no file to write"))]
pub struct Builder {
    path: PathBuf,
    keep_results: bool,
    portable: bool,
    stacks: bool,
}

impl Builder {
    /// A recording to `path`, or to a numbered file beside it if that exists.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), keep_results: false, portable: false, stacks: false }
    }

    /// Keeps the bytes of each readback and presented frame, and not only a hash of each readback.
    pub fn keep_results(self, keep_results: bool) -> Self {
        Self { keep_results, ..self }
    }

    /// Shows the program only WebGPU's default limits and its widely available features, so that
    /// the trace replays on most machines.
    pub fn portable(self, portable: bool) -> Self {
        Self { portable, ..self }
    }

    /// Keeps the call stack of every creation, pass, draw and dispatch, and not only of errors.
    pub fn stacks(self, stacks: bool) -> Self {
        Self { stacks, ..self }
    }

    /// Starts the trace, and gives the instance whose calls go into it.
    #[cfg(not(target_family = "wasm"))]
    pub fn wrap(self, instance: &wgpu::Instance) -> io::Result<(wgpu::Instance, Recording)> {
        let builder = apic_record::Recorder::builder(&crate::command::DESCRIPTION, self.path);
        let recorder = crate::glue::prepared(builder)
            .keep_results(self.keep_results)
            .portable(self.portable)
            .stacks(self.stacks)
            .start()?;
        Ok((crate::glue::record(instance.clone(), None, recorder), Recording(recorder)))
    }

    /// Fails, since the web has no file to write.
    #[cfg(target_family = "wasm")]
    pub fn wrap(self, _: &wgpu::Instance) -> io::Result<(wgpu::Instance, Recording)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// A trace that is being written. It ends by itself when the program exits.
#[derive(Clone, Copy, Debug)]
pub struct Recording(
    #[cfg(not(target_family = "wasm"))] apic_record::Recorder,
    #[cfg(target_family = "wasm")] std::convert::Infallible,
);

impl Recording {
    /// The trace's file.
    pub fn path(&self) -> &Path {
        #[cfg(not(target_family = "wasm"))]
        return self.0.path();
        #[cfg(target_family = "wasm")]
        match self.0 {}
    }

    /// Ends the trace now. The instance goes on working, unrecorded.
    pub fn finish(self) {
        #[cfg(not(target_family = "wasm"))]
        self.0.finish();
    }
}
