enable wgpu_ray_tracing_pipeline;

@group(0) @binding(0) var<uniform> seed: u32;
var<immediate> bounce: u32;
var<incoming_ray_payload> payload: u32;

@ray_generation
fn start() { _ = seed + bounce; }

@miss @incoming_payload(payload)
fn missed() {}

@closest_hit @incoming_payload(payload)
fn hit() {}
