// For each square: its place, its depth and its speed, each from 0 to 1.
@group(0) @binding(0) var<storage, read_write> moving: array<vec4f>;
@group(0) @binding(1) var<storage> squares: array<vec4f>;
@group(0) @binding(2) var scene: texture_2d<f32>;

@compute @workgroup_size(1)
fn drift(@builtin(global_invocation_id) id: vec3u) {
    moving[id.x].x = fract(moving[id.x].x + moving[id.x].w / 50);
}

@vertex
fn square_vertex(
    @builtin(vertex_index) corner: u32,
    @builtin(instance_index) square: u32,
) -> @builtin(position) vec4f {
    let offset = vec2f(vec2(corner & 1, corner >> 1)) / 4;
    return vec4f(squares[square].xy * 2 - 1 + offset, squares[square].z, 1);
}

@fragment
fn square_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(at.z, at.xy / 256, 1);
}

@vertex
fn trail_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2(corner & 1, corner >> 1)) * 4 - 1, 0, 1);
}

@fragment
fn trail_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(textureLoad(scene, vec2u(at.xy), 0).rgb, 0.25);
}
