// What all drawing shares. Reads and writes nothing.

// A corner of a strip of two triangles, from -1 to 1.
fn quad_corner(vertex: u32) -> vec2f {
    return vec2(f32(vertex & 1u), f32(vertex >> 1u)) * 2.0 - 1.0;
}

// From sRGB with plain alpha to what the target blends. An HDR target takes colours brighter than white.
fn premultiplied(color: vec4f) -> vec4f {
    let plain = clamp(color, vec4(0.0), vec4(vec3(select(1.0, 64.0, TARGET_IS_HDR)), 1.0));
    let linear = select(pow((plain.rgb + 0.055) / 1.055, vec3(2.4)), plain.rgb / 12.92, plain.rgb <= vec3(0.04045));
    return vec4(select(plain.rgb, linear, TARGET_IS_LINEAR), 1.0) * plain.a;
}

// From deep blue at 0, through cyan, cream and orange, to magenta at 1.
fn spectrum(at: f32) -> vec3f {
    let t = 4.0 * saturate(at);
    var color = mix(vec3(0.20, 0.33, 1.0), vec3(0.10, 0.85, 0.95), saturate(t));
    color = mix(color, vec3(1.0, 0.95, 0.70), saturate(t - 1.0));
    color = mix(color, vec3(1.0, 0.55, 0.20), saturate(t - 2.0));
    return mix(color, vec3(1.0, 0.22, 0.55), saturate(t - 3.0));
}
