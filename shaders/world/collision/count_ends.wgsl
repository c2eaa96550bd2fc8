// Writes how many ends of contacts are in a pool. One invocation.

var<uniform> contact_count: u32;
var<storage, read_write> ends: Launch;

@compute @workgroup_size(WORKGROUP_SIZE)
fn count_ends() {
    ends = launch_for(contact_count * (u32(TAKES_A) + u32(TAKES_B)));
}
