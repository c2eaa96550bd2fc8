// Writes each cell's level without its previous one, to be summed. One invocation is one cell.

var<uniform> count: u32;
var<storage, read> cells: array<u32>;
var<storage, read_write> levels: array<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn take_levels(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        levels[index] = cells[index] & 0xffffu;
    }
}
