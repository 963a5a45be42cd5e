//! The backend traits that have an irregular method. Each takes its other methods from a generated
//! macro, which needs the generated module's names in scope.

mod buffer;
mod device;
mod encoders;
mod instance;
mod queue;
mod surface;
