// Instances as spheres of liquid. Red adds up their thickness and green that times their speed, and
// alpha keeps the z of the nearest in the eye's space. Lengths are in radii.

@vertex
fn place_splat(fields: Fields) -> QuadPoint {
    let it = instance_of(fields);
    var point = place_quad(it, fields.vertex, 1.0, 0.0, vec2(1.0, 0.0));
    point.color = vec4(dot(it.position - sight.eye, sight.back), length(it.velocity) * manner.speed, 0.0, 0.0) / manner.size;
    return point;
}

@fragment
fn paint_splat(point: QuadPoint) -> @location(0) vec4f {
    let height = sphere_at(point).z;
    if height == 0.0 {
        discard;
    }
    return vec4(height, height * min(point.color.y / 200.0, 1.0), 0.0, point.color.x + height);
}
