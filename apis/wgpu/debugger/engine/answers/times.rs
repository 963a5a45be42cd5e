//! How long each pass takes on the GPU.

use apic_tools::anyhow::{Context as _, Result, ensure};
use serde_json::{Value as Json, json};
use wgpu::BufferUsages;

use crate::debugger::frame::{Bench, Run};

/// The first run also pays for memory that has never been touched.
const RUNS: usize = 2;

/// Each pass runs alone, so that none is charged for another's work.
pub fn times(bench: &mut Bench) -> Result<Json> {
    let frame = bench.frame.clone();
    let mut least = vec![None::<u64>; frame.steps.len()];
    for (position, step) in (0..RUNS).flat_map(|_| frame.steps.iter().enumerate()) {
        if step.pass().is_none() || !step.has_run {
            bench.run_whole(position, Run::default())?;
            continue;
        }
        let gpu = &step.gpu;
        let can_time = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        ensure!(can_time, "this adapter has no timestamp queries");
        let desc =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 4 };
        let set = gpu.device.create_query_set(&desc);
        bench.prepare(position)?;
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        bench.run_whole(position, Run { timestamps: Some(&set), ..Run::default() })?;
        let times = <[u64; 3]>::try_from(resolve(gpu, &set, 3)?);
        let [before, start, end] = times.ok().context("the driver gave no times")?;
        // A driver may leave out an empty pass, and its time with it.
        let start = if before == 0 { start } else { before };
        let period = f64::from(gpu.queue.get_timestamp_period());
        let time = (end.saturating_sub(start) as f64 * period) as u64;
        least[position] = Some(least[position].map_or(time, |least| least.min(time)));
    }
    let timed = frame.steps.iter().zip(least).enumerate().filter_map(|(position, (step, time))| {
        Some(json!({
            "index": step.origin.index,
            "frame": frame.number,
            "label": step.pass()?.label,
            "gpu_ns": time?,
            "at": frame.at(position, None),
        }))
    });
    Ok(timed.collect())
}

/// The results of a set's first queries.
pub fn resolve(
    gpu: &crate::glue::contents::Reader,
    set: &wgpu::QuerySet,
    count: u32,
) -> Result<Vec<u64>> {
    let size = u64::from(count * wgpu::QUERY_SIZE);
    let resolved = gpu.new_buffer(size, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
    // Some drivers resolve a query that is still under way as zero.
    gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
    let bytes = gpu.fetch(size, |encoder, target| {
        encoder.resolve_query_set(set, 0..count, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, target, 0, size);
    })?;
    Ok(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
}
