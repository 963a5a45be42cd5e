//! What can be asked of the frame debugger.
//!
//! Each major version of wgpu has an engine of its own, and a page asks from another process, so
//! queries and answers travel as JSON. In an answer, an object is `{id, type, label}`.

use apic_tools::replay::ImageChoice;
use serde::{Deserialize, Serialize};

/// A moment in a frame: just after one item of a pass, or after a whole step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct At {
    pub frame: u64,
    /// Counts the frame's passes, copies and uploads, in the order in which they ran.
    pub step: usize,
    /// Counts within a pass, whose start is 0.
    pub item: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Query {
    /// The [`At`] just after a call has taken effect, which may be in a later frame than the call.
    Locate { call: u64 },
    /// A list of `{at, frame, index, command, kind, depth, pass, text}`, where `pass` is a label.
    /// A pass has its `targets` and its number of `items`. A draw in a bundle has `via`, the call
    /// that ran the bundle.
    Outline { frame: u64 },
    /// The entries of the outline that use these buffers or textures, each with the `object`, what
    /// it `does` to it, and the call that had it `submitted`.
    Uses { frame: u64, objects: Vec<u64> },
    /// A draw's or dispatch's state. Of an array, only the first `limit` elements are given.
    Inspect { at: At, limit: usize },
    /// A list with each draw that the call makes: its `arguments`, `counts` of what is wrong with
    /// its vertices, and the first `limit` of those `vertices`.
    Vertices { at: At, limit: usize },
    /// The values of a texture or a view, or else of the pass's first target, as texels. The JSON
    /// describes the texture. With `fit`, texels are skipped until no side is longer, though one
    /// that is not finite is never lost. Its `range` and `not_finite` are of the texels given.
    Picture {
        at: At,
        object: Option<u64>,
        #[serde(default)]
        image: ImageChoice,
        fit: Option<u32>,
    },
    /// Texels of the size of the draw's target, which are 1 where it has a triangle, seen or not.
    /// With `fit`, each stands for several as in a picture, and is 1 if any of those is.
    Coverage { at: At, fit: Option<u32> },
    /// A list of `{at, index, command, pass, outcome, value}` for what has reached a pixel so far.
    Pixel {
        at: At,
        object: u64,
        #[serde(default)]
        image: ImageChoice,
        pixel: [u32; 2],
    },
    /// A list of `{at, index, frame, label, gpu_ns}`, for each pass.
    Times { frame: u64 },
    /// Later answers use this WGSL for some modules, or their recorded source again. Each frame
    /// still starts from what the recorded shaders left. With a `frame`, the text must suit that
    /// frame's pipelines and bindings. Gives a list of `{message, line, column}`; if that has any,
    /// nothing has changed.
    Shader { modules: Vec<u64>, source: Option<String>, frame: Option<u64> },
    /// `{is_faithful, matched, mismatched, text}` for the calls made so far, or for all of them.
    /// If one has run a command whose input cannot be known, `doubt` says why.
    Verdict { to_end: bool },
}
