// The application's own shader: a small triangle for each drop.

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) position: vec2f) -> @builtin(position) vec4f {
    return vec4(position + 0.004 * vec2(sin(2.1 * f32(corner)), cos(2.1 * f32(corner))), 0.0, 1.0);
}

@fragment
fn fragment() -> @location(0) vec4f {
    return vec4(0.2, 0.6, 1.0, 1.0);
}
