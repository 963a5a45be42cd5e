//! Validation errors, and the ways in which they reach a program.

use std::sync::Arc;

use super::*;

pub fn handled(gpu: &Gpu) {
    let device = &gpu.device;
    let show = |scope: wgpu::ErrorScopeGuard| {
        println!("scope: {:?}", pollster::block_on(scope.pop()).map(|error| error.to_string()));
    };
    let small = gpu.words(&[1], BufferUsages::COPY_DST);
    let outer = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let inner = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    gpu.queue.write_buffer(&small, 0, &[0; 8]);
    show(inner);
    show(outer);
    drop(device.push_error_scope(wgpu::ErrorFilter::Validation));

    device.on_uncaptured_error(Arc::new(|error| println!("uncaptured: {error}")));
    gpu.wgsl("this is no shader");
    println!("{}", gpu.queue.write_buffer_with(&small, 4, 4.try_into().unwrap()).is_some());
    gpu.submit(|encoder| encoder.clear_buffer(&small, 1, None));
    assert_eq!(gpu.read(&small), [1]);

    device.set_device_lost_callback(|reason, _| println!("lost: {reason:?}"));
    device.destroy();
    println!("{:?}", device.poll(wgpu::PollType::Poll));
}

/// Errors in scopes whose results nobody looks at.
pub fn ignored(gpu: &Gpu) {
    let small = gpu.words(&[1], BufferUsages::COPY_DST);
    let failing = || {
        let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        gpu.queue.write_buffer(&small, 0, &[0; 8]);
        scope
    };
    drop(failing());
    drop(failing().pop());
}

/// Writes that would replace a whole buffer, but fail within scopes. The last scope outlasts its
/// frame.
pub fn caught(gpu: &Gpu) {
    let scope = || gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
    let small = gpu.words(&[0], BufferUsages::COPY_DST);
    for word in [1, 2] {
        gpu.queue.write_buffer(&small, 0, &[word, 0, 0, 0]);
        assert_eq!(gpu.read(&small), [u32::from(word)]);
        let outer = scope();
        gpu.queue.write_buffer(&small, 0, &[9; 8]);
        drop(scope());
        let _open = (word == 2).then_some(outer);
        assert_eq!(gpu.read(&small), [u32::from(word)]);
        assert_eq!(gpu.read(&small), [u32::from(word)]);
    }
}

/// Ends in wgpu's default, which is a panic.
pub fn fatal(gpu: &Gpu) {
    std::panic::set_hook(Box::new(|panic| println!("{:?}", panic.payload_as_str())));
    gpu.queue.write_buffer(&gpu.words(&[1], BufferUsages::empty()), 0, &[0; 4]);
}
