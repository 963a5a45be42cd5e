//! Keeps bind group layouts equal where wgpu makes them so.
//!
//! wgpu 31 gives one object for all layouts with the same entries. Wrapped handles are equal only
//! if they share a wrapper, and wgpu offers no weak handle, so each device holds its latest ones.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use wgpu::custom::DispatchBindGroupLayout;

use super::{DeviceKey, Tag, Wrapped, lock};
use crate::objects;

/// How many different layouts a device holds on to.
const HELD: usize = 256;

static LAYOUTS: Mutex<BTreeMap<DeviceKey, VecDeque<DispatchBindGroupLayout>>> =
    Mutex::new(BTreeMap::new());

pub type NewBindGroupLayout = DispatchBindGroupLayout;

pub fn new_bind_group_layout(tag: Tag, real: wgpu::BindGroupLayout) -> NewBindGroupLayout {
    let mut devices = lock(&LAYOUTS);
    let Some(held) = devices.get_mut(&tag.device_key()) else {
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
pub struct LayoutCache(DeviceKey);

impl LayoutCache {
    pub fn of(device: &Tag) -> Self {
        if cfg!(not(wgpu = "30")) {
            lock(&LAYOUTS).insert(device.device_key(), VecDeque::new());
        }
        Self(device.device_key())
    }
}

impl Drop for LayoutCache {
    fn drop(&mut self) {
        let held = lock(&LAYOUTS).remove(&self.0);
        drop(held);
    }
}
