// Instances as squares that face the camera: balls, glows, shields and sprites.

// In radii.
const HALO = 4.0;
// Anything smaller is drawn this many pixels in radius and fainter, so that it does not flicker.
const LEAST_RADIUS = 0.7;

var sprite: texture_2d<f32>;
var sprite_sampler: sampler;

struct QuadPoint {
    @builtin(position) clip: vec4f,
    // From the centre, in radii.
    @location(0) at: vec2f,
    @location(1) @interpolate(flat, either) color: vec4f,
    @location(2) @interpolate(flat, either) pixels_in_radius: f32,
}

// The square reaches `reach` radii and `margin` pixels from the centre, with its +x along `across`.
fn place_quad(it: Instance, vertex: u32, reach: f32, margin: f32, across: vec2f) -> QuadPoint {
    let pixel = pixel_at(it.position);
    let radius = max(it.size.x, LEAST_RADIUS * pixel);
    let at = quad_corner(vertex) * (reach + margin * pixel / radius);
    let turned = radius * (at.x * across + at.y * vec2(-across.y, across.x));
    let clip = sight.clip_from_world * vec4(it.position + turned.x * sight.right + turned.y * sight.up, 1.0);
    return QuadPoint(select(NOWHERE, clip, it.is_shown), at, it.color * vec4(vec3(1.0), it.size.x / radius), radius / pixel);
}

@vertex
fn place_ball(fields: Fields) -> QuadPoint {
    return place_quad(instance_of(fields), fields.vertex, 1.0, 0.5, vec2(1.0, 0.0));
}

@vertex
fn place_glow(fields: Fields) -> QuadPoint {
    return place_quad(instance_of(fields), fields.vertex, HALO, 0.0, vec2(1.0, 0.0));
}

@vertex
fn place_sprite(fields: Fields) -> QuadPoint {
    let it = instance_of(fields);
    let across = direction_or(vec3(dot(it.forward, sight.right), dot(it.forward, sight.up), 0.0), vec3(1.0, 0.0, 0.0));
    return place_quad(it, fields.vertex, 1.0, 0.0, across.xy);
}

// The normal of a sphere, and how much of the pixel it covers.
fn sphere_at(point: QuadPoint) -> vec4f {
    let squared = dot(point.at, point.at);
    return vec4(point.at, sqrt(max(1.0 - squared, 0.0)), saturate((1.0 - sqrt(squared)) * point.pixels_in_radius + 0.5));
}

@fragment
fn paint_ball(point: QuadPoint) -> @location(0) vec4f {
    let sphere = sphere_at(point);
    // A ball hides what is behind it, which a faint edge must not.
    if sphere.w < 0.2 {
        discard;
    }
    return premultiplied(vec4(lit(point.color.rgb, sphere.xyz), point.color.a * sphere.w));
}

@fragment
fn paint_shield(point: QuadPoint) -> @location(0) vec4f {
    let sphere = sphere_at(point);
    return premultiplied(vec4(point.color.rgb, saturate(point.color.a) * sphere.w * (1.0 - sphere.z) * (1.0 - sphere.z)));
}

@fragment
fn paint_glow(point: QuadPoint) -> @location(0) vec4f {
    let squared = dot(point.at, point.at);
    let core = exp2(-1.2 * squared);
    let fading = max(1.0 - squared / (HALO * HALO), 0.0);
    let halo = 0.3 * fading * fading / (1.0 + 0.6 * squared);
    // Only a core that is large enough to be seen as one burns white.
    let heat = 0.7 * exp2(-3.5 * squared) * saturate(point.pixels_in_radius / 3.0 - 0.4);
    return premultiplied(vec4(mix(point.color.rgb, vec3(1.0), heat), point.color.a * saturate(core + halo)));
}

@fragment
fn paint_sprite(point: QuadPoint) -> @location(0) vec4f {
    return premultiplied(point.color * textureSample(sprite, sprite_sampler, vec2(0.5, -0.5) * point.at + 0.5));
}
