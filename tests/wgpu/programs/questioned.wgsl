struct Paint {
    basis: mat3x3f,
    reds: array<vec4f, 3>,
}

@group(0) @binding(0) var<uniform> paint: Paint;

struct Corner {
    @builtin(vertex_index) vertex: u32,
    @builtin(instance_index) instance: u32,
}

struct Placed {
    @location(0) @interpolate(flat) instance: u32,
    @builtin(position) position: vec4f,
}

// A triangle over the whole target. Vertices 3 to 5 wind the other way, and 6 to 8 lie further back.
@vertex fn place(corner: Corner) -> Placed {
    let at = vec2f(f32((corner.vertex % 3) & 1), f32((corner.vertex % 3) >> 1)) * 4 - 1;
    let depth = select(0.25, 0.75, corner.vertex >= 6);
    return Placed(corner.instance, vec4f(select(at, at.yx, corner.vertex / 3 == 1), depth, 1));
}

@fragment fn shade(placed: Placed) -> @location(0) vec4f {
    if placed.instance > 2 {
        discard;
    }
    return paint.reds[placed.instance];
}

@group(0) @binding(1) var<storage, read_write> draws: array<vec4u>;
@group(0) @binding(2) var stamped: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(1) fn main() {
    draws[0] = vec4u(3, 1, 6, 0);
    draws[1] = vec4u(3, 2, 0, 0);
    textureStore(stamped, vec2u(1, 2), vec4f(0, 1, 0, 1));
}
