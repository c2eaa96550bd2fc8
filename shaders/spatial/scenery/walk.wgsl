// The one walk over the scenery `THIS`. Its vectors are four for each body, and then their trees.

var<uniform> THIS_bodies: u32;
var<storage, read> THIS_vectors: array<vec4u>;

fn THIS_floats(vector: u32) -> vec4f {
    return bitcast<vec4f>(THIS_vectors[vector]);
}

fn THIS_primitive(first: u32) -> Primitive {
    let a = THIS_vectors[first];
    let b = THIS_vectors[first + 1u];
    let d = THIS_floats(first + 3u);
    return Primitive(bitcast<vec3f>(a.xyz), a.w, bitcast<vec3f>(b.xyz), b.w, THIS_floats(first + 2u), d.xyz, d.w);
}

fn THIS_entry(probe: Probe, node: u32) -> f32 {
    return probe_bounds(probe, THIS_floats(node).xyz, THIS_floats(node + 1u).xyz);
}

// What a probe finds first in one tree, nearer child first. `obstacle` is set if it finds anything.
fn THIS_walk_tree(given: Probe, root: u32, obstacle: ptr<function, u32>) -> Finding {
    var probe = given;
    var best = Finding();
    var stack: array<u32, SCENERY_DEPTH>;
    var depth = 0u;
    var node = root;
    var entry = THIS_entry(probe, root);
    // Counted, so that the loop is seen to end and needs no guard.
    for (var turn = 0u; turn < ~0u; turn++) {
        if entry <= probe.limit {
            let first = node + THIS_vectors[node].w;
            let count = THIS_vectors[node + 1u].w;
            if count == ~0u {
                let entries = vec2(THIS_entry(probe, first), THIS_entry(probe, first + 2u));
                let is_swapped = entries.y < entries.x;
                node = first + select(0u, 2u, is_swapped);
                entry = min(entries.x, entries.y);
                stack[depth] = first + select(2u, 0u, is_swapped);
                depth += u32(max(entries.x, entries.y) <= probe.limit);
                continue;
            }
            for (var i = 0u; i < count; i++) {
                let primitive = THIS_primitive(first + 4u * i);
                let finding = probe_primitive(primitive, probe, entry);
                if finding.found {
                    best = finding;
                    probe.limit = finding.at;
                    *obstacle = primitive.obstacle;
                }
            }
        }
        if depth == 0u {
            break;
        }
        depth--;
        node = stack[depth];
        entry = THIS_entry(probe, node);
    }
    return best;
}

// With `is_swept`, the probe starts among the bodies as they were at the kernel's last run.
fn THIS_walk(given: Probe, is_swept: bool) -> SceneryHit {
    var hit = SceneryHit();
    var limit = min(given.limit, SCENERY_FAR);
    let is_sound = all_finite(given.origin) && all_finite(given.direction);
    for (var body = 0u; body < select(0u, THIS_bodies, is_sound); body++) {
        let rotation = THIS_floats(4u * body);
        let position = THIS_floats(4u * body + 1u).xyz;
        let last_rotation = THIS_floats(4u * body + 2u);
        let last_position = THIS_floats(4u * body + 3u).xyz;
        let back = vec4(-rotation.xyz, rotation.w);

        var probe = Probe(rotate(back, given.origin - position), given.radius, rotate(back, given.direction), limit, given.moves);
        if is_swept && THIS_vectors[4u * body + 3u].w != 0u {
            let start = rotate(vec4(-last_rotation.xyz, last_rotation.w), given.origin - last_position);
            probe.direction += probe.origin - start;
            probe.origin = start;
        }
        var obstacle = 0u;
        let finding = THIS_walk_tree(probe, THIS_vectors[4u * body + 1u].w, &obstacle);
        if finding.found {
            let arm = rotate(rotation, finding.point);
            let motion = (position - last_position) + (arm - rotate(last_rotation, finding.point));
            hit = SceneryHit(true, body, obstacle, finding.at, 0.0, position + arm, rotate(rotation, finding.normal), motion);
            limit = finding.at;
        }
    }
    return hit;
}
