var<immediate> shift: u32;
override gain: f32 = 1.0;

@group(0) @binding(0) var<uniform> tint: vec4u;
@group(0) @binding(1) var<storage, read_write> sums: array<u32, 4>;

// Each instance has a column of its own, so that every draw shows.
@vertex
fn corner(@location(0) xy: vec2u, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    return vec4f(f32(xy.x + shift + instance) / 8.0 - 1.0, f32(xy.y) * 2.0 - 1.0, 0.5, 1.0);
}

@fragment
fn shade() -> @location(0) vec4f {
    return vec4f(tint) * gain / 255.0;
}

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    sums[id.x] += shift + tint.x;
}
