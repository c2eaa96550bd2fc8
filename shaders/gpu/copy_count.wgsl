// Reads one word of the caller's buffer and writes it as a `GpuCount`. One invocation.

var<storage, read> source: array<u32>;
var<storage, read_write> launch: Launch;
var<uniform> index_and_max: vec2u;

@compute @workgroup_size(WORKGROUP_SIZE)
fn copy_count() {
    launch = launch_for(min(source[index_and_max.x], index_and_max.y));
}
