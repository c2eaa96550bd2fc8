// Instances as meshes, which are lit at their vertices.

struct MeshPoint {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn place_mesh(fields: Fields, @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) color: vec4f) -> MeshPoint {
    let it = instance_of(fields);
    let left = direction_or(cross(it.top, it.forward), normalize(cross(it.top.yzx + vec3(0.1, 0.2, 0.3), it.forward)));
    let rock = manner.wobble.x * sin(3.0 * manner.wobble.y);
    let rocked = mat3x3(cos(rock), sin(rock), 0.0, -sin(rock), cos(rock), 0.0, 0.0, 0.0, 1.0);
    let turn = rocked * mat3x3(it.forward, left, cross(it.forward, left));

    let clip = sight.clip_from_world * vec4(it.position + turn * (position * it.size), 1.0);
    let facing = direction_or(turn * (normal * it.size.yzx * it.size.zxy / (it.size.x * it.size.x)), vec3(0.0));
    let own = it.color * color;
    let shaded = select(own.rgb, lit(own.rgb, facing * mat3x3(sight.right, sight.up, sight.back)), any(normal != vec3(0.0)));
    return MeshPoint(select(NOWHERE, clip, it.is_shown), premultiplied(vec4(shaded, own.a)));
}

@fragment
fn paint_mesh(point: MeshPoint) -> @location(0) vec4f {
    return point.color;
}
