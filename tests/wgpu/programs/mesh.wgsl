enable wgpu_mesh_shader;

struct Vertex { @builtin(position) position: vec4f }
struct Triangle { @builtin(triangle_indices) indices: vec3u }
struct Mesh {
    @builtin(vertices) vertices: array<Vertex, 3>,
    @builtin(primitives) primitives: array<Triangle, 1>,
    @builtin(vertex_count) vertex_count: u32,
    @builtin(primitive_count) primitive_count: u32,
}
var<workgroup> built: Mesh;

@mesh(built) @workgroup_size(1)
fn build() {
    built.vertex_count = 3u;
    built.primitive_count = 1u;
}

@fragment
fn shade() -> @location(0) vec4f {
    return vec4f(1.0);
}
