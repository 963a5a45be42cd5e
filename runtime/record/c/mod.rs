//! Recording a C library from tables that `--target c` generates.
//!
//! An [`Interface`] gives the layout of every argument. The sliced bodies, run by an [`Observer`],
//! say which memory a call reads and writes, and a [`Writer`] encodes both together. Replay uses
//! the same parts to check a call's lengths and to encode what the call gave back.

mod abi;
mod bodies;
pub mod capture;
mod declared;
mod dynamic;
mod formula;
mod hook;
mod interface;
mod library;
mod linker;
mod observer;
pub mod plain;
mod typed;
mod writer;

pub use crate::format::LIBRARY as LIBRARY_NOTE;
pub use abi::*;
pub use bodies::{Bodies, Rest, rest};
pub use declared::{Arm, Chain, Contents, Declared, Extent, When};
pub use formula::{Bits, Formula, Operator, Step};
pub use hook::{Hooks, Listener};
pub use interface::{Callback, Command, Form, Interface, Kind, Member, Scope, Shape, Type, stem};
pub use library::{LIBRARY_VARIABLE, Library, Loading};
pub use observer::{Observed, Observer, Regions};
pub use typed::{Frame, Glued, Missing, Signature, load, store, with_pointer};
pub use writer::{CallbackSite, Handle, Ids, Inputs, Origin, Part, Writer};
