//! Devices: errors, polling, and the creation of buffers.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use wgpu::custom::*;

use super::super::*;
use crate::calls;
use crate::glue::{Subject, lock};

impl DeviceInterface for Device {
    device_methods!();

    #[cfg(not(wgpu = "30"))]
    fn queue(&self) -> DispatchQueue {
        self.real.queue.clone()
    }

    fn create_buffer(&self, desc: &wgpu::BufferDescriptor<'_>) -> DispatchBuffer {
        let _turn = self.tag.enter();
        let tag = calls::device_create_buffer(*self.tag, desc);
        let buffer = glue::Buffer {
            real: self.real.maker_of(tag.id()).create_buffer(desc),
            is_for_reading: false.into(),
            #[cfg(wgpu = "30")]
            opener: Default::default(),
        };
        Buffer::wrap(tag, buffer)
    }

    fn poll(&self, how: wgpu::wgt::PollType<u64>) -> Result<wgpu::PollStatus, wgpu::PollError> {
        let _turn = self.tag.enter();
        let wgpu::wgt::PollType::Wait { submission_index, timeout } = how else {
            calls::device_poll(*self.tag, false, 0);
            return self.real.poll(wgpu::PollType::Poll);
        };
        let (later, submission_index) = submission_index.map_or((0, None), |number| {
            let submissions = lock(&self.real.submissions);
            let later = submissions.count.saturating_sub(number);
            (later, submissions.followed_by(later))
        });
        calls::device_poll(*self.tag, true, later);
        self.real.poll(wgpu::PollType::Wait { submission_index, timeout })
    }

    fn set_device_lost_callback(&self, callback: BoxDeviceLostCallback) {
        calls::device_set_device_lost_callback(*self.tag);
        report_loss(*self.tag, &self.real, Some(callback));
    }

    fn destroy(&self) {
        let _turn = self.tag.take_turn();
        calls::device_destroy(*self.tag);
        lock(&glue::GONE_DEVICES).insert(self.tag.device_key());
        self.real.destroy();
    }

    fn on_uncaptured_error(&self, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        calls::device_on_uncaptured_error(*self.tag);
        report_errors(*self.tag, &self.real, Some(handler));
    }

    fn push_error_scope(&self, filter: wgpu::ErrorFilter) -> u32 {
        calls::device_push_error_scope(*self.tag, filter);
        let scope = glue::Scope(self.real.push_error_scope(filter));
        let mut scopes = lock(&self.real.scopes);
        let number = scopes.last().map_or(0, |(last, _)| last.wrapping_add(1));
        scopes.push((number, scope));
        number
    }

    fn pop_error_scope(&self, number: u32) -> Pin<Box<dyn PopErrorScopeFuture>> {
        let device = *self.tag;
        calls::device_pop_error_scope(device);
        let scope = {
            let mut scopes = lock(&self.real.scopes);
            scopes.iter().rposition(|(open, _)| *open == number).map(|at| scopes.remove(at).1)
        };
        let popped = scope.map(|scope| scope.0.pop());
        let mut recorded =
            Box::pin(
                async move { popped?.await.inspect(|error| record_error(device, error, true)) },
            );
        // A native device answers at once, and the program may never ask.
        match recorded.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(error) => Box::pin(std::future::ready(error)),
            Poll::Pending => recorded,
        }
    }
}

/// Records each error that no scope catches, and then lets `handler` or wgpu's default have it.
#[expect(clippy::panic, reason = "this is wgpu's default, which setting any handler replaces")]
pub fn report_errors(
    device: Subject,
    real: &wgpu::Device,
    handler: Option<Arc<dyn wgpu::UncapturedErrorHandler>>,
) {
    real.on_uncaptured_error(Arc::new(move |error| {
        record_error(device, &error, false);
        apic_record::give_up_turn();
        let Some(handler) = &handler else {
            device.recorder.watch_panics();
            log::error!("Handling wgpu errors as fatal by default");
            panic!("wgpu error: {error}\n");
        };
        handler(error);
    }));
}

/// Records the loss of the device, and then tells `callback`.
pub fn report_loss(device: Subject, real: &wgpu::Device, callback: Option<BoxDeviceLostCallback>) {
    let once = Mutex::new(callback);
    real.set_device_lost_callback(move |reason, message| {
        lock(&glue::GONE_DEVICES).insert(device.device_key());
        calls::device_lost(device, reason, &message);
        let callback = lock(&once).take();
        if let Some(callback) = callback {
            apic_record::give_up_turn();
            callback(reason, message);
        }
    });
}

fn record_error(device: Subject, error: &wgpu::Error, caught: bool) {
    let kind = match error {
        wgpu::Error::OutOfMemory { .. } => wgpu::ErrorFilter::OutOfMemory,
        wgpu::Error::Validation { .. } => wgpu::ErrorFilter::Validation,
        wgpu::Error::Internal { .. } => wgpu::ErrorFilter::Internal,
    };
    device.recorder.attach_stack();
    calls::device_error(device, kind, &error.to_string(), caught);
}
