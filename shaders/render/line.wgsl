// Instances as lines: strips that face the camera.

@vertex
fn place_line(fields: Fields) -> QuadPoint {
    let it = instance_of(fields);
    let corner = quad_corner(fields.vertex);
    let point = select(it.position, it.end, corner.x > 0.0);
    let to_eye = select(sight.eye - point, sight.back, sight.is_flat != 0u);
    let across = direction_or(cross(to_eye, it.end - it.position), sight.up);
    let pixel = abs(pixel_at(point));
    let radius = max(it.size.x, 0.5 * pixel);
    let aside = corner.y * (radius + 0.5 * pixel);
    let clip = select(NOWHERE, sight.clip_from_world * vec4(point + aside * across, 1.0), it.is_shown && all_finite(it.end));
    return QuadPoint(clip, vec2(0.0, aside / radius), it.color, radius / pixel);
}

@fragment
fn paint_line(point: QuadPoint) -> @location(0) vec4f {
    return premultiplied(vec4(point.color.rgb, point.color.a * sphere_at(point).w));
}
