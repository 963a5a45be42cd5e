//! The values that a generated state model computes with.
//!
//! Nothing here panics on what a description or a trace asks for: every operation that can fail
//! returns an [`Error`], to which generated code adds the description's line with [`At::at`].

mod any;
mod array;
mod context;
pub mod decode;
mod device;
mod effects;
mod error;
mod json;
mod macros;
mod map;
mod memory;
mod number;
mod pointer;
mod pool;
mod reference;
mod shared;
mod slice;
mod text;
mod value;

pub use any::Any;
pub use array::{LargeArray, index};
pub use context::{Context, Limits};
pub use device::DeviceEvent;
pub use effects::{Effect, Effects, Variation};
pub use error::{At, Error, Fault, Optional, Result, abort, check, fail, ok};
pub use json::{Json, JsonWriter};
pub use map::Map;
pub use memory::{Memory, Region, SparseMemory};
pub use number::Integer;
pub use pointer::Pointer;
pub use reference::Ref;
pub use slice::Slice;
pub use text::Text;
pub use value::{Fields, Layout, Value, zero};

pub use crate::{
    __state_class as class, __state_enumeration as enumeration, __state_newtype as newtype,
    __state_union as tagged_union,
};
