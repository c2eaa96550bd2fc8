// The smoothing kernel and the walls. Lengths here are in spacings, and water at rest has a density of 1.

// A cubic spline of radius 2. The last factor makes up for the closer packing that particles find
// as they leave their cubic lattice.
const KERNEL_SCALE = 1.0 / 3.14159265 / 0.987;
// A wall adds the density of a layer's mirror image, from this far away.
const WALL_REACH = 0.8;

fn spline(distance: f32) -> f32 {
    let parts = max(vec2(2.0, 1.0) - distance, vec2(0.0));
    return dot(parts * parts * parts, vec2(0.25, -1.0));
}

// Minus its derivative.
fn spline_slope(distance: f32) -> f32 {
    let parts = max(vec2(2.0, 1.0) - distance, vec2(0.0));
    return dot(parts * parts, vec2(0.75, -3.0));
}

// Minus the derivative of the density that a wall adds.
fn wall_slope(distance: vec3f) -> vec3f {
    return saturate((WALL_REACH - distance) / 0.3);
}

fn wall_density(distance: vec3f) -> vec3f {
    return 0.15 * wall_slope(distance) * wall_slope(distance);
}

// To the nearer of the tank's walls on each axis.
fn from_walls(position: vec3f) -> vec3f {
    return min(position, params.tank - position) / params.spacing;
}
