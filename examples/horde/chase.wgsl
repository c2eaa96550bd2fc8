// Heads for the goal, round any obstacle in the way, and slows down behind those who are too close.
alias Sum = f32;

fn heading(me: Member) -> vec2f {
    let to_goal = params.goal - me.position;
    return to_goal / max(length(to_goal), 1.0);
}

fn begin(me: Member) -> Sum { return 0.0; }

fn pair(crowding: ptr<function, Sum>, me: Member, other: Member, link: Link) {
    *crowding += max(1.0 - sqrt(link.distance_squared), 0.0) * step(0.0, dot(link.delta, me.velocity));
}

fn finish(me: ptr<function, Member>, crowding: Sum) {
    let start = vec3(me.position, 0.0);
    var way = heading(*me);
    let near = scenery_nearest(start, 12.0);
    if near.found && dot(way, near.normal.xy) < 0.0 {
        let along = vec2(near.normal.y, -near.normal.x);
        way = normalize(mix(select(along, -along, dot(along, way) < 0.0), way, saturate(near.distance / 12.0)));
    }
    me.velocity = mix(me.velocity, way * params.speed * saturate(1.0 - 10.0 * crowding), 0.2);
    me.position = scenery_slide(start, start + vec3(me.velocity / 60.0, 0.0), 0.5).position.xy;
}
