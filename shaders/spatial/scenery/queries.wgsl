// What a kernel can ask of the scenery `THIS`.

fn THIS_nearest(position: vec3f, max_distance: f32) -> SceneryHit {
    return THIS_walk(Probe(position, 0.0, vec3(0.0), max_distance, false), false);
}

fn THIS_raycast(origin: vec3f, direction: vec3f, max_distance: f32) -> SceneryHit {
    return THIS_walk(Probe(origin, 0.0, surface_at(direction, vec3(0.0)).normal, max_distance, true), false);
}

fn THIS_sweep(start: vec3f, end: vec3f, radius: f32) -> SceneryHit {
    var hit = THIS_walk(Probe(start, radius, end - start, 1.0, true), true);
    hit.time = hit.distance;
    hit.distance *= distance(start, end);
    return hit;
}

// The sphere's core is swept, and the whole is then pushed out of what it overlaps, which lets it
// glide over the seams of a mesh. It ends only where a sweep from `start` has been clear.
fn THIS_slide(start: vec3f, end: vec3f, radius: f32) -> Slide {
    var slide = Slide(start, SceneryHit());
    var wanted = end;
    var is_swept = false;
    for (var turn = 0u; turn < 8u; turn++) {
        // One call serves both searches, which halves the code.
        let reach = select(0.99, 1.0, turn < 2u) * radius;
        var probe = Probe(start, radius / 2.0, wanted - start, 1.0, true);
        if is_swept {
            probe = Probe(wanted, 0.0, vec3(0.0), reach, false);
        }
        let hit = THIS_walk(probe, !is_swept);
        if !hit.found {
            slide.position = wanted;
            if is_swept {
                break;
            }
        } else {
            if turn == 0u {
                slide.position = mix(start, end, hit.distance);
            }
            wanted = slide_out(wanted, radius, hit, slide.hit);
            slide.hit = hit;
        }
        is_swept = !hit.found;
    }
    return slide;
}
