// Reads the view.

var<uniform> sight: Sight;

// How wide a pixel is there.
fn pixel_at(position: vec3f) -> f32 {
    return sight.pixel * (sight.clip_from_world * vec4(position, 1.0)).w;
}
