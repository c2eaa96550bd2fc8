// Launches a rebuild of kept lists only if their grid has been sorted since, or they have moved to
// a new buffer. One invocation.

var<uniform> grid: GridState;
var<uniform> version: u32;
var<storage, read_write> built_for: vec2u;
var<storage, read_write> stale: Launch;

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_stale() {
    let wanted = vec2(grid.sorts, version);
    stale = launch_for(select(grid.count, 0u, all(built_for == wanted)));
    built_for = wanted;
}
