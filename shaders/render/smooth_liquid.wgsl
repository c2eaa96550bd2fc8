// Blurs what `splats.wgsl` drew along one axis, but not across a step in depth. One invocation is one pixel.

const TAPS = 6;
// In radii.
const STEP_IN_DEPTH = 4.0;

var<uniform> smoothing: Smoothing;
var rough: texture_2d<f32>;
var smoothed: texture_storage_2d<rgba32float, write>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn smooth_liquid(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(rough);
    let pixel = vec2i(vec2(invocation_index(id) % size.x, invocation_index(id) / size.x));
    if pixel.y >= i32(size.y) {
        return;
    }
    let own = textureLoad(rough, pixel, 0);
    let w = (smoothing.clip_from_eye * vec4(0.0, 0.0, own.a * smoothing.radius, 1.0)).w;
    let pixels_in_radius = smoothing.radius * abs(smoothing.clip_from_eye[1].y) * f32(size.y) / (2.0 * w);
    var sum = own;
    var weights = 1.0;
    for (var tap = 1; tap < select(0, TAPS + 1, own.r > 0.0); tap++) {
        let part = f32(tap) / f32(TAPS);
        let offset = vec2i(smoothing.axis) * i32(min(part * smoothing.reach * pixels_in_radius, 256.0) + 0.5);
        let before = textureLoad(rough, max(pixel - offset, vec2(0)), 0);
        let after = textureLoad(rough, min(pixel + offset, vec2i(size) - 1), 0);
        // Taps go in pairs, so that a slope stays a slope up to its edge.
        let bend = abs(before.a + after.a - 2.0 * own.a) / STEP_IN_DEPTH;
        let weight = exp2(-2.5 * part * part) * saturate(1.5 - bend);
        sum += weight * (before + after);
        weights += 2.0 * weight;
    }
    textureStore(smoothed, pixel, sum / weights);
}
