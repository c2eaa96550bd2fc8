// Steps back from those whom it overlaps.
alias Sum = vec2f;

fn begin(me: Member) -> Sum { return Sum(); }

fn pair(shift: ptr<function, Sum>, me: Member, other: Member, link: Link) {
    *shift -= 0.4 * max(inverseSqrt(max(link.distance_squared, 1e-6)) - 1.0, 0.0) * link.delta;
}

fn finish(me: ptr<function, Member>, shift: Sum) {
    me.position = scenery_slide(vec3(me.position, 0.0), vec3(me.position + shift, 0.0), 0.5).position.xy;
}
