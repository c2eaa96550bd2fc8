// Shades the smoothed surface of a liquid, over the whole view.

var<uniform> liquid: Liquid;
var layer: texture_2d<f32>;

struct LiquidPoint {
    @builtin(position) clip: vec4f,
    @location(0) at: vec2f,
}

struct LiquidPixel {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn place_liquid(@builtin(vertex_index) vertex: u32) -> LiquidPoint {
    return LiquidPoint(vec4(quad_corner(vertex), 0.5, 1.0), quad_corner(vertex));
}

fn unprojected(at: vec2f, depth: f32) -> vec3f {
    let point = liquid.eye_from_clip * vec4(at, depth, 1.0);
    return point.xyz / point.w;
}

// Away from the eye, in its space, and 1 long along z.
fn line_of_sight(at: vec2f) -> vec3f {
    let line = unprojected(at, 0.25) - unprojected(at, 0.75);
    return line / -line.z;
}

// In the eye's space.
fn surface_at(pixel: vec2i) -> vec3f {
    let size = vec2i(textureDimensions(layer));
    let at = (vec2f(pixel) + 0.5) / vec2f(size) * vec2(2.0, -2.0) + vec2(-1.0, 1.0);
    let z = textureLoad(layer, clamp(pixel, vec2(0), size - 1), 0).a * liquid.radius;
    let near = unprojected(at, 0.5);
    return near + line_of_sight(at) * (near.z - z);
}

// Towards whichever side has no step in depth.
fn slope_at(pixel: vec2i, point: vec3f, offset: vec2i) -> vec3f {
    let ahead = surface_at(pixel + offset) - point;
    let behind = point - surface_at(pixel - offset);
    return select(ahead, behind, abs(behind.z) < abs(ahead.z));
}

fn sky(direction: vec3f) -> vec3f {
    let glow = mix(vec3(0.16, 0.22, 0.32), vec3(0.72, 0.86, 1.0), smoothstep(-0.1, 0.6, direction.y));
    return glow + 6.0 * pow(saturate(dot(direction, vec3(-0.36, 0.6, -0.714))), 90.0);
}

@fragment
fn paint_liquid(place: LiquidPoint) -> LiquidPixel {
    let pixel = vec2i((place.at * vec2(0.5, -0.5) + 0.5) * vec2f(textureDimensions(layer)));
    let sums = textureLoad(layer, pixel, 0);
    if sums.r <= 0.0 {
        discard;
    }
    let point = surface_at(pixel);
    let world_from_eye = mat3x3(sight.right, sight.up, sight.back);
    let normal = world_from_eye * normalize(cross(slope_at(pixel, point, vec2(2, 0)), slope_at(pixel, point, vec2(0, -2))));
    let view = world_from_eye * normalize(line_of_sight(place.at));

    // Red is absorbed first, so depth darkens the colour towards blue.
    let deep = liquid.color.rgb * exp2(-sums.r * vec3(0.06, 0.016, 0.007));
    let body = deep * (0.72 + 0.28 * dot(normal, vec3(0.3, 0.9, 0.3)));
    let foam = saturate(2.2 * sums.g / sums.r - 0.5) * exp2(-0.12 * sums.r);
    let fresnel = 0.1 + 0.75 * pow(1.0 - saturate(-dot(view, normal)), 3.0);
    let color = mix(mix(body, sky(reflect(view, normal)), fresnel), vec3(0.95, 0.98, 1.0), foam);
    let opacity = liquid.color.a * max(1.0 - 0.55 * exp2(-0.1 * sums.r), max(foam, fresnel)) * saturate(3.0 * sums.r);
    let clip = liquid.clip_from_eye * vec4(point, 1.0);
    return LiquidPixel(premultiplied(vec4(color, opacity)), saturate(clip.z / clip.w));
}
