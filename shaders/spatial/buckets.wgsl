// Which bucket of the counting sort a cell of the grid `THIS` belongs to.

var<uniform> THIS_shape: GridShape;
var<uniform> THIS_table: GridTable;

// Direct indexing and hashing are one formula with different strides. Both keep a row's cells
// next to each other, and never give two cells of one search the same bucket.
fn THIS_bucket(cell: vec3i) -> u32 {
    let c = vec3u(cell);
    return (c.x + c.y * THIS_table.strides.x + c.z * THIS_table.strides.y) & THIS_table.mask;
}
