//! A program that ends badly, in the way that `ENDING` names, or else runs until it is killed.

use super::*;

pub fn run(gpu: &Gpu) {
    let ending = std::env::var("ENDING").unwrap_or_default();
    let mut never_submitted = gpu.device.create_command_encoder(&Default::default());
    let mut pass = never_submitted.begin_compute_pass(&Default::default());
    for number in 0u64.. {
        pass.insert_debug_marker(&number.to_string());
        println!("{number}");
        match ending.as_str() {
            "abort" if number == 100 => std::process::abort(),
            // SAFETY: none; the point is to fault.
            "segfault" if number == 100 => unsafe {
                std::ptr::dangling_mut::<u8>().write_volatile(0)
            },
            _ => {}
        }
    }
}
