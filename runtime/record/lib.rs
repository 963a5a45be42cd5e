//! What a recorded program links: the encoding of values and the recorder.
//!
//! It knows no particular API. Generated code calls [`Recorder::call`] before each real call and
//! writes the arguments with an [`Encoder`]; a [`Decoder`] reads them back.

#[cfg(all(feature = "c", not(target_os = "linux")))]
compile_error!("recording a C library needs Linux");

#[cfg(all(feature = "c", target_os = "linux"))]
pub mod c;
mod decode;
mod encode;
pub mod format;
mod os;
mod recent;
mod recorder;
mod source;
#[cfg(feature = "state")]
pub mod state;

pub use decode::{Blob, DecodeError, Decoder, MAX_DEPTH, Payloads, Readback};
pub use encode::Encoder;
pub use format::ADAPTER;
pub use os::is_being_recorded;
pub use recent::Recent;
pub use recorder::{
    Affinity, Builder, Description, INTERPOSED_VARIABLE, KEEP_RESULTS_VARIABLE, PORTABLE_VARIABLE,
    RUN_VARIABLE, Recorder, STACKS_VARIABLE, StackFrame, TRACE_VARIABLE, Turn, end_process,
    give_up_turn, lock, trace_paths,
};
