// Reads the instances `a` and `b` at the ends of links, and writes segments. One invocation is one link.

var<uniform> count: u32;
var<uniform> speed: f32;
var<storage, read> link_ends: array<vec2u>;
var<storage, read_write> segments: array<Segment>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn join_ends(@builtin(global_invocation_id) id: vec3u) {
    let link = invocation_index(id);
    if link < count {
        let ends = link_ends[link];
        let is_shown = all(ends != vec2(~0u)) && links_is_shown(link) && a_is_shown(ends.x) && b_is_shown(ends.y);
        let color = select(0u, links_packed_color(link), is_shown);
        segments[link] = Segment(a_position(ends.x, speed), color, b_position(ends.y, speed), 0.0);
    }
}
