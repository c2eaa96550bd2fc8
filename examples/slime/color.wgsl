// The stronger the scent, the warmer and the brighter.

fn color(scent: f32) -> vec4f {
    return vec4(spectrum(sqrt(scent) / 9.0), scent / (scent + 3.0));
}
