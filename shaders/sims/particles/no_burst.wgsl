// For a kernel whose effects nobody sees.

fn THIS_burst(effect: u32, position: vec3f, velocity: vec3f) {}
