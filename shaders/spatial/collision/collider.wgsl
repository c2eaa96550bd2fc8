// Making colliders. Reads and writes nothing.

fn sphere(position: vec3f, radius: f32) -> Collider {
    return Collider(position, radius, vec3(0.0), 1u, vec3(0.0), ~0u, vec4(0.0, 0.0, 0.0, 1.0), vec2(0u));
}

fn circle(position: vec2f, radius: f32) -> Collider {
    return sphere(vec3(position, 0.0), radius);
}

// The quaternion of `angle` radians about a unit `axis`.
fn rotation_about(axis: vec3f, angle: f32) -> vec4f {
    return vec4(axis * sin(angle / 2.0), cos(angle / 2.0));
}

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

fn collider_center(collider: Collider) -> vec3f {
    return collider.position + rotate(collider.rotation, collider.offset);
}
