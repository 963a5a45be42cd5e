//! Keeps bind group layouts equal where wgpu makes them so.
//!
//! wgpu 31 gives one object for all layouts with the same entries. Wrapped handles are equal only
//! if they share a wrapper, and wgpu offers no weak handle, so each device holds its latest ones.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use wgpu::custom::DispatchBindGroupLayout;

use super::{Tag, Wrapped, lock};
use crate::objects;

/// How many different layouts a device holds on to.
const HELD: usize = 256;

/// By the trace's path and the device's id.
type Key = (&'static std::path::Path, u64);

static LAYOUTS: Mutex<BTreeMap<Key, VecDeque<DispatchBindGroupLayout>>> =
    Mutex::new(BTreeMap::new());

pub type NewBindGroupLayout = DispatchBindGroupLayout;

pub fn new_bind_group_layout(tag: Tag, real: wgpu::BindGroupLayout) -> NewBindGroupLayout {
    let mut devices = lock(&LAYOUTS);
    let Some(held) = devices.get_mut(&key(&tag)) else {
        return objects::BindGroupLayout::wrap(tag, real);
    };
    let known = held.iter().position(|layout| *layout.real() == real);
    let layout = known.and_then(|position| held.remove(position));
    let layout = layout.unwrap_or_else(|| objects::BindGroupLayout::wrap(tag, real));
    held.push_front(layout.clone());
    held.truncate(HELD);
    layout
}

/// A device's place in the cache, which it gives up when it is dropped.
#[derive(Debug)]
pub struct LayoutCache(Key);

impl LayoutCache {
    pub fn of(device: &Tag) -> Self {
        if cfg!(not(wgpu = "30")) {
            lock(&LAYOUTS).insert(key(device), VecDeque::new());
        }
        Self(key(device))
    }
}

impl Drop for LayoutCache {
    fn drop(&mut self) {
        let held = lock(&LAYOUTS).remove(&self.0);
        drop(held);
    }
}

fn key(tag: &Tag) -> Key {
    (tag.recorder.path(), tag.device)
}
