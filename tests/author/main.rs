//! The tools for those who write descriptions.

// A helper that fails should fail its test.
#![allow(clippy::unwrap_used, clippy::panic)]

mod annotations;
mod apis;
mod breaking;
#[path = "../support/browser.rs"]
mod browser;
mod build;
mod capabilities;
#[path = "../support/chromium.rs"]
mod chromium;
mod client;
mod doc;
mod fmt;
mod header;
mod help;
mod layout;
mod lint;
mod lsp;
#[path = "../support/manual.rs"]
mod manual;
mod overlays;
mod project;
mod reachability;
#[path = "../support/mod.rs"]
mod support;
mod template;
