//! The model of `lamp.api`, which `build.rs` compiles.
//!
//! ```
//! use build_script_example::{State, rt};
//!
//! let (mut lamp, cx) = (State::new()?, &mut rt::Context::default());
//! lamp.dim(30, cx)?;
//! assert_eq!(lamp.level, 70);
//! assert!(lamp.dim(71, cx).is_err());
//! # Ok::<(), rt::Error>(())
//! ```

include!(concat!(env!("OUT_DIR"), "/src/model/mod.rs"));
