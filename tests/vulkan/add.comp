#version 450
// Neither buffer says whether it is written.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Terms { uint terms[]; };
layout(binding = 1) buffer Sums { uint sums[]; };

void main() {
    sums[gl_GlobalInvocationID.x] += terms[gl_GlobalInvocationID.x];
}
