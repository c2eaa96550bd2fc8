// Breaks the threads that are stretched too far, and colours the point as a check, lit from above.
fn update(me: ptr<function, Point>) {
    var slope = 0.0;
    for (var i = 0u; i < threads_count(); i++) {
        let delta = threads_other(i).position - me.position;
        if length(delta) > params * threads_at(i).length {
            threads_break(i);
        }
        slope = max(slope, abs(dot(normalize(delta), vec3(0.4, 0.9, 0.15))));
    }
    let stripes = vec2(my_handle().id / 8u % 2u, my_handle().id / 1024u % 2u);
    me.color = mix(vec3(1.2, 1.15, 1.05), vec3(1.1, 0.15, 0.2), f32(stripes.x + stripes.y) / 2.0) * (1.1 - 0.6 * slope * slope);
}
