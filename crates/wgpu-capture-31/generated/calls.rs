// Written by apic. Do not edit.

//! Records the commands whose methods are glue. Each takes handles as their ids.

#![allow(dead_code, reason = "a synthetic command may belong to the model alone")]

use crate::glue::{self, Subject, Tag};
use crate::{command, objects, write};

/// Records `Device.create_buffer`, and gives the tag of its result.
pub fn device_create_buffer(receiver: Subject, desc: &wgpu::BufferDescriptor<'_>) -> Tag {
    let tag = receiver.child(objects::Buffer::DROP);
    receiver.record(command::DEVICE_CREATE_BUFFER, |out| {
        write::buffer_descriptor(out, desc);
        out.handle(tag.id());
    });
    tag
}

/// Records `Buffer.map_async`.
pub fn buffer_map_async(receiver: Subject, mode: wgpu::MapMode, range: std::ops::Range<u64>) {
    receiver.record(command::BUFFER_MAP_ASYNC, |out| {
        write::map_mode(out, &mode);
        write::range64(out, &range);
    });
}

/// Records `Buffer.map_finished`.
pub fn buffer_map_finished(receiver: Subject, mapped: bool) {
    receiver.record(command::BUFFER_MAP_FINISHED, |out| {
        out.bool(mapped);
    });
}

/// Records `Buffer.read_mapped`.
pub fn buffer_read_mapped(receiver: Subject, offset: u64, data: &[u8]) {
    receiver.record(command::BUFFER_READ_MAPPED, |out| {
        out.u64(offset);
        out.readback(data);
    });
}

/// Records `Buffer.write_mapped`.
pub fn buffer_write_mapped(receiver: Subject, offset: u64, data: &[u8]) {
    receiver.record(command::BUFFER_WRITE_MAPPED, |out| {
        out.u64(offset);
        out.bytes(data);
    });
}

/// Records `RenderBundleEncoder.finish`, and gives the tag of its result.
pub fn render_bundle_encoder_finish(receiver: Subject, desc: &wgpu::RenderBundleDescriptor<'_>) -> Tag {
    let tag = receiver.child(objects::RenderBundle::DROP);
    receiver.record(command::RENDER_BUNDLE_ENCODER_FINISH, |out| {
        write::render_bundle_descriptor(out, desc);
        out.handle(tag.id());
    });
    tag
}

/// Records `passed_over`.
pub fn passed_over(receiver: Subject, name: &str) {
    receiver.record(command::PASSED_OVER, |out| {
        out.string(name);
    });
}

/// Records `Adapter.request_device`, and gives the tag of its result.
pub fn adapter_request_device(receiver: Subject, desc: &wgpu::DeviceDescriptor<'_>) -> Tag {
    let tag = receiver.child(objects::Device::DROP);
    receiver.record(command::ADAPTER_REQUEST_DEVICE, |out| {
        write::device_descriptor(out, desc);
        out.handle(tag.id());
    });
    tag
}

/// Records `Device.queue`, and gives the tag of its result.
pub fn device_queue(receiver: Subject) -> Tag {
    let tag = receiver.child(objects::Queue::DROP);
    receiver.record(command::DEVICE_QUEUE, |out| {
        out.handle(tag.id());
    });
    tag
}

/// Records `Device.poll`.
pub fn device_poll(receiver: Subject, wait: bool, behind: u64) {
    receiver.record(command::DEVICE_POLL, |out| {
        out.bool(wait);
        out.u64(behind);
    });
}

/// Records `Device.destroy`.
pub fn device_destroy(receiver: Subject) {
    receiver.record(command::DEVICE_DESTROY, |_| {});
}

/// Records `CommandEncoder.copy_texture_to_buffer`.
pub fn command_encoder_copy_texture_to_buffer(receiver: Subject, source: wgpu::TexelCopyTextureInfo<'_>, destination: wgpu::TexelCopyBufferInfo<'_>, copy_size: wgpu::Extent3d) {
    receiver.record(command::COMMAND_ENCODER_COPY_TEXTURE_TO_BUFFER, |out| {
        write::texel_copy_texture_info(out, &source);
        write::texel_copy_buffer_info(out, &destination);
        write::extent3d(out, &copy_size);
    });
}

/// Records `CommandEncoder.copy_texture_to_texture`.
pub fn command_encoder_copy_texture_to_texture(receiver: Subject, source: wgpu::TexelCopyTextureInfo<'_>, destination: wgpu::TexelCopyTextureInfo<'_>, copy_size: wgpu::Extent3d) {
    receiver.record(command::COMMAND_ENCODER_COPY_TEXTURE_TO_TEXTURE, |out| {
        write::texel_copy_texture_info(out, &source);
        write::texel_copy_texture_info(out, &destination);
        write::extent3d(out, &copy_size);
    });
}

/// Records `Device.push_error_scope`.
pub fn device_push_error_scope(receiver: Subject, filter: wgpu::ErrorFilter) {
    receiver.record(command::DEVICE_PUSH_ERROR_SCOPE, |out| {
        write::error_filter(out, &filter);
    });
}

/// Records `Device.pop_error_scope`.
pub fn device_pop_error_scope(receiver: Subject) {
    receiver.record(command::DEVICE_POP_ERROR_SCOPE, |_| {});
}

/// Records `Device.on_uncaptured_error`.
pub fn device_on_uncaptured_error(receiver: Subject) {
    receiver.record(command::DEVICE_ON_UNCAPTURED_ERROR, |_| {});
}

/// Records `Device.set_device_lost_callback`.
pub fn device_set_device_lost_callback(receiver: Subject) {
    receiver.record(command::DEVICE_SET_DEVICE_LOST_CALLBACK, |_| {});
}

/// Records `Device.error`.
pub fn device_error(receiver: Subject, kind: wgpu::ErrorFilter, message: &str, caught: bool) {
    receiver.record(command::DEVICE_ERROR, |out| {
        write::error_filter(out, &kind);
        out.string(message);
        out.bool(caught);
    });
}

/// Records `Device.lost`.
pub fn device_lost(receiver: Subject, reason: wgpu::DeviceLostReason, message: &str) {
    receiver.record(command::DEVICE_LOST, |out| {
        write::device_lost_reason(out, &reason);
        out.string(message);
    });
}

/// Records `create_instance`, and gives the tag of its result.
pub fn create_instance(receiver: Subject, flags: Option<wgpu::InstanceFlags>) -> Tag {
    let tag = receiver.child(objects::Instance::DROP);
    receiver.record(command::CREATE_INSTANCE, |out| {
        out.option(&flags, write::instance_flags);
        out.handle(tag.id());
    });
    tag
}

/// Records `Instance.request_adapter`, and gives the tag of its result.
pub fn instance_request_adapter(receiver: Subject, options: &wgpu::RequestAdapterOptions<'_, '_>) -> Tag {
    let tag = receiver.child(objects::Adapter::DROP);
    receiver.record(command::INSTANCE_REQUEST_ADAPTER, |out| {
        write::request_adapter_options(out, options);
        out.handle(tag.id());
    });
    tag
}

/// Records `Instance.enumerate_adapters`.
pub fn instance_enumerate_adapters(receiver: Subject, backends: wgpu::Backends) {
    receiver.record(command::INSTANCE_ENUMERATE_ADAPTERS, |out| {
        write::backends(out, &backends);
    });
}

/// Records `Instance.enumerated_adapter`, and gives the tag of its result.
pub fn instance_enumerated_adapter(receiver: Subject) -> Tag {
    let tag = receiver.child(objects::Adapter::DROP);
    receiver.record(command::INSTANCE_ENUMERATED_ADAPTER, |out| {
        out.handle(tag.id());
    });
    tag
}

/// Records `Instance.poll_all_devices`.
pub fn instance_poll_all_devices(receiver: Subject, force_wait: bool) {
    receiver.record(command::INSTANCE_POLL_ALL_DEVICES, |out| {
        out.bool(force_wait);
    });
}

/// Records `Adapter.identified`.
pub fn adapter_identified(receiver: Subject, identity: (&str, &str, wgpu::DeviceType, wgpu::Backend)) {
    receiver.record(command::ADAPTER_IDENTIFIED, |out| {
        write::adapter_identity(out, &identity);
    });
}

/// Records `Queue.write_texture`.
pub fn queue_write_texture(receiver: Subject, texture: wgpu::TexelCopyTextureInfo<'_>, data: &[u8], data_layout: wgpu::TexelCopyBufferLayout, size: wgpu::Extent3d) {
    receiver.record(command::QUEUE_WRITE_TEXTURE, |out| {
        write::texel_copy_texture_info(out, &texture);
        out.bytes(data);
        write::texel_copy_buffer_layout(out, &data_layout);
        write::extent3d(out, &size);
    });
}

/// Records `Queue.write_buffer_with`, and gives the tag of its result.
pub fn queue_write_buffer_with(receiver: Subject, buffer: u64, offset: u64, size: std::num::NonZero<u64>) -> Tag {
    let tag = receiver.child(objects::QueueWriteBuffer::DROP);
    receiver.record(command::QUEUE_WRITE_BUFFER_WITH, |out| {
        out.handle(buffer);
        out.u64(offset);
        out.u64(size.get());
        out.handle(tag.id());
    });
    tag
}

/// Records `QueueWriteBuffer.write`.
pub fn queue_write_buffer_write(receiver: Subject, data: &[u8]) {
    receiver.record(command::QUEUE_WRITE_BUFFER_WRITE, |out| {
        out.bytes(data);
    });
}

/// Records `Queue.submit`.
pub fn queue_submit(receiver: Subject, command_buffers: &[u64]) {
    receiver.record(command::QUEUE_SUBMIT, |out| {
        out.list(command_buffers.iter(), |out, item| out.handle(*item));
    });
}

/// Records `Queue.end_frame`.
pub fn queue_end_frame(receiver: Subject) {
    receiver.record(command::QUEUE_END_FRAME, |_| {});
}

/// Records `CommandEncoder.build_acceleration_structures`.
pub fn command_encoder_build_acceleration_structures(receiver: Subject, blas: &[&wgpu::BlasBuildEntry<'_>], tlas: &[&wgpu::Tlas]) {
    receiver.record(command::COMMAND_ENCODER_BUILD_ACCELERATION_STRUCTURES, |out| {
        out.list(blas.iter().copied(), write::blas_build_entry);
        out.list(tlas.iter().copied(), glue::write::tlas_build);
    });
}

/// Records `Instance.create_surface`, and gives the tag of its result.
pub fn instance_create_surface(receiver: Subject) -> Tag {
    let tag = receiver.child(objects::Surface::DROP);
    receiver.record(command::INSTANCE_CREATE_SURFACE, |out| {
        out.handle(tag.id());
    });
    tag
}

/// Records `Surface.configure`.
pub fn surface_configure(receiver: Subject, device: u64, config: &wgpu::SurfaceConfiguration) {
    receiver.record(command::SURFACE_CONFIGURE, |out| {
        out.handle(device);
        write::surface_configuration(out, config);
    });
}

/// Records `Surface.get_current_texture`, and gives the tag of its result.
pub fn surface_get_current_texture(receiver: Subject) -> Tag {
    let tag = receiver.child(objects::Texture::DROP);
    receiver.record(command::SURFACE_GET_CURRENT_TEXTURE, |out| {
        out.handle(tag.id());
    });
    tag
}

/// Records `Queue.read_frame`.
pub fn queue_read_frame(receiver: Subject, texture: u64, pixels: &[u8]) {
    receiver.record(command::QUEUE_READ_FRAME, |out| {
        out.handle(texture);
        out.readback(pixels);
    });
}

/// Records `Queue.present`.
pub fn queue_present(receiver: Subject, texture: u64) {
    receiver.record(command::QUEUE_PRESENT, |out| {
        out.handle(texture);
    });
}

/// Records `Texture.discard`.
pub fn texture_discard(receiver: Subject) {
    receiver.record(command::TEXTURE_DISCARD, |_| {});
}
