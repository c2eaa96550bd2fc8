// A cell's level as grey.

fn color(cell: u32) -> vec4f {
    return vec4(vec3(f32(cell & 0xffffu) / (255.0 * 256.0)), 1.0);
}
