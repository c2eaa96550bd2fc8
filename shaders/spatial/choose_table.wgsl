// Reads the count and writes the table that suits it, so that a build costs what the live points
// cost and never depends on spare capacity. One invocation.

var<uniform> count: u32;
var<uniform> tables: array<vec4u, TABLE_SIZES>;
var<storage, read_write> table: GridTable;
var<storage, read_write> bucket_count: Launch;
var<storage, read_write> built_count: Launch;

@compute @workgroup_size(WORKGROUP_SIZE)
fn choose_table() {
    let chosen = tables[32u - countLeadingZeros(max(count, 1u) - 1u)];
    table = GridTable(chosen.xy, chosen.z, chosen.w, count);
    bucket_count = launch_for(chosen.w);
    built_count = launch_for(count);
}
