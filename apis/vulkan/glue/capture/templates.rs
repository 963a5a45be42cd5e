//! Recording an update through a descriptor template as the writes that it stands for.

use std::sync::{Arc, Mutex};

use ash::vk::{self, DescriptorType as Type, Handle};
use foldhash::HashMap;

use super::{Hook, behind, lock};
use crate::shared::calls::{VkCmdPushDescriptorSetKhr, VkUpdateDescriptorSets};
use crate::shared::library::list;

struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    bind_point: vk::PipelineBindPoint,
}

#[derive(Default)]
pub struct Templates(Mutex<HashMap<u64, Arc<Template>>>);

pub fn before(name: &str) -> Option<Hook> {
    // SAFETY: The template says how the data is laid out, and each write outlives its record.
    Some(unsafe {
        match name {
            "vkUpdateDescriptorSetWithTemplate" => |capture, call| {
                let [device, set, template, data] = call.words();
                let Some(template) = capture.templates.find(template) else { return };
                template.with_writes(set, data, |count, writes| {
                    call.record_words::<VkUpdateDescriptorSets>(&[device, count, writes, 0, 0]);
                });
            },
            "vkCmdPushDescriptorSetWithTemplate" => |capture, call| {
                let [commands, template, layout, set, data] = call.words();
                let Some(template) = capture.templates.find(template) else { return };
                let point = template.bind_point.as_raw() as u64;
                template.with_writes(0, data, |count, writes| {
                    let words = [commands, point, layout, set, count, writes];
                    call.record_words::<VkCmdPushDescriptorSetKhr>(&words);
                });
            },
            "vkDestroyDescriptorUpdateTemplate" => |capture, call| {
                lock(&capture.templates.0).remove(&call.words::<2>()[1]);
            },
            _ => return None,
        }
    })
}

pub fn after(name: &str) -> Option<Hook> {
    (name == "vkCreateDescriptorUpdateTemplate").then_some(|capture, call| {
        let [_, info, _, made] = call.words();
        // SAFETY: The driver has just read the one and written the other.
        unsafe {
            let info = behind::<vk::DescriptorUpdateTemplateCreateInfo>(info);
            let entries =
                list(info.p_descriptor_update_entries, info.descriptor_update_entry_count);
            let template =
                Template { entries: entries.to_vec(), bind_point: info.pipeline_bind_point };
            lock(&capture.templates.0).insert(*behind(made), Arc::new(template));
        }
    })
}

impl Templates {
    fn find(&self, handle: u64) -> Option<Arc<Template>> {
        lock(&self.0).get(&handle).cloned()
    }
}

/// One entry's descriptors, side by side. Only those of its type are filled.
#[derive(Default)]
struct Descriptors {
    images: Vec<vk::DescriptorImageInfo>,
    buffers: Vec<vk::DescriptorBufferInfo>,
    views: Vec<vk::BufferView>,
    block: vk::WriteDescriptorSetInlineUniformBlock<'static>,
}

impl Template {
    /// Gives `record` the count and the address of the writes.
    unsafe fn with_writes(&self, set: u64, data: u64, record: impl FnOnce(u64, u64)) {
        // SAFETY: The caller vouches for the data.
        let gathered: Vec<_> = self.entries.iter().map(|it| unsafe { gather(it, data) }).collect();
        let write = |(entry, found): (&vk::DescriptorUpdateTemplateEntry, &Descriptors)| {
            let is_block = entry.descriptor_type == Type::INLINE_UNIFORM_BLOCK;
            vk::WriteDescriptorSet {
                p_next: if is_block { (&raw const found.block).cast() } else { std::ptr::null() },
                dst_set: vk::DescriptorSet::from_raw(set),
                dst_binding: entry.dst_binding,
                dst_array_element: entry.dst_array_element,
                descriptor_count: entry.descriptor_count,
                descriptor_type: entry.descriptor_type,
                p_image_info: found.images.as_ptr(),
                p_buffer_info: found.buffers.as_ptr(),
                p_texel_buffer_view: found.views.as_ptr(),
                ..Default::default()
            }
        };
        let writes: Vec<_> = self.entries.iter().zip(&gathered).map(write).collect();
        record(writes.len() as u64, writes.as_ptr() as u64);
    }
}

unsafe fn gather(entry: &vk::DescriptorUpdateTemplateEntry, data: u64) -> Descriptors {
    unsafe fn each<T>(entry: &vk::DescriptorUpdateTemplateEntry, data: u64) -> Vec<T> {
        let address = |at: u32| data as usize + entry.offset + at as usize * entry.stride;
        // SAFETY: The caller vouches for the data.
        (0..entry.descriptor_count)
            .map(|at| unsafe { (address(at) as *const T).read_unaligned() })
            .collect()
    }
    let mut found = Descriptors::default();
    // SAFETY: The entry's type says what lies there.
    unsafe {
        match entry.descriptor_type {
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
                found.views = each(entry, data)
            }
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => found.buffers = each(entry, data),
            Type::INLINE_UNIFORM_BLOCK => {
                found.block.data_size = entry.descriptor_count;
                found.block.p_data = (data as usize + entry.offset) as *const _;
            }
            Type::SAMPLER
            | Type::COMBINED_IMAGE_SAMPLER
            | Type::SAMPLED_IMAGE
            | Type::STORAGE_IMAGE
            | Type::INPUT_ATTACHMENT => found.images = each(entry, data),
            _ => {}
        }
    }
    found
}
