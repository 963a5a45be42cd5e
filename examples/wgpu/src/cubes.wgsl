@group(0) @binding(0) var<uniform> turn: vec4f;
@group(0) @binding(1) var checks: texture_2d<f32>;
@group(0) @binding(2) var nearest: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) tint: vec3f,
}

fn spin(v: vec2f, angle: f32) -> vec2f {
    return vec2f(v.x * cos(angle) - v.y * sin(angle), v.x * sin(angle) + v.y * cos(angle));
}

// Each instance is one face of one of two cubes that pass through each other.
@vertex
fn corner(@location(0) uv: vec2f, @builtin(instance_index) instance: u32) -> Corner {
    let cube = f32(instance / 6u);
    let axis = instance % 3u;
    var p = vec3f(uv * 2.0 - 1.0, f32(instance % 2u) * 2.0 - 1.0);
    p = select(select(p, p.yzx, axis == 1u), p.zxy, axis == 2u);
    let yawed = spin(p.xz, turn.x + cube * 0.8);
    let pitched = spin(vec2f(p.y, yawed.y), -0.5 + cube * 0.9);
    p = vec3f(yawed.x + cube * 1.2 - 0.6, pitched.x, pitched.y + 6.0);
    let tint = mix(vec3f(1.0, 0.6, 0.2), vec3f(0.3, 0.7, 1.0), cube) * (0.6 + 0.2 * f32(axis));
    return Corner(vec4f(p.xy * vec2f(2.1, 2.8), p.z - 1.0, p.z), uv, tint);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    return vec4f(textureSample(checks, nearest, corner.uv).r * corner.tint, 1.0);
}
