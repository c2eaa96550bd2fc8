// Reads the instances `heads`, and writes the newest segment of each trail. One invocation is one trail.

var<uniform> count: u32;
var<uniform> newest: NewestSegment;
var<storage, read_write> segments: array<Segment>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn extend_trails(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < newest.trails {
        let head = heads_position(index, newest.speed);
        let color = select(0u, heads_packed_color(index), index < count && heads_is_shown(index));
        segments[index * newest.slots + newest.slot] = Segment(head - heads_velocity(index) * newest.speed * newest.seconds, color, head, newest.time);
    }
}
