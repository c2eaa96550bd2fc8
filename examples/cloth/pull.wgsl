// One substep. Each thread takes back a share of its stretch, and the point slides over the scenery.
fn update(me: ptr<function, Point>) {
    var shift = vec3(0.0);
    for (var i = 0u; i < threads_count(); i++) {
        let other = threads_other(i);
        // Looking a little ahead damps the threads' ringing.
        let delta = other.position - me.position + 0.1 * params * (other.velocity - me.velocity);
        let stretch = 1.0 - threads_at(i).length / max(length(delta), 1e-6);
        shift += 0.3 * select(0.2, 1.0, stretch > 0.0) * stretch * delta;
    }
    let velocity = (1.0 - params) * me.velocity - vec3(0.0, 9.81 * params, 0.0);
    let slide = scenery_slide(me.position, me.position + me.is_free * (velocity * params + shift), 0.04);
    me.velocity = (slide.position - me.position) / params * select(1.0, 0.99, slide.hit.found);
    me.position = slide.position;
}
