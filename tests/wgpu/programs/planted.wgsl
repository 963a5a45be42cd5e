struct Object {
    colour: vec4f,
    light: vec3f,
    scale: f32,
    place: vec2f,
}

@group(0) @binding(0) var<uniform> object: Object;

@vertex fn place(@location(0) corner: vec2f) -> @builtin(position) vec4f {
    return vec4f(corner * object.scale + object.place, 0.5, 1);
}

@fragment fn shade() -> @location(0) vec4f {
    return vec4f(object.colour.rgb * normalize(object.light).z, 1);
}

@group(0) @binding(1) var<storage, read_write> rounds: array<u32>;

@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    var seed = id.x;
    for (var round = 0u; round < rounds[0]; round++) {
        seed = (seed ^ (seed >> 7)) * 747796405 + round;
    }
    rounds[1 + id.x % 64] = select(1u, 2u, seed == rounds[0] && seed == 7);
}
