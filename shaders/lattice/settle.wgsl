// Adds entities' deposits to the cells, and clears them. One invocation is one cell.
// The host fills in the line in capitals, from the cell's layout.

var<uniform> count: u32;
var<storage, read_write> cells: array<board_Cell>;
var<storage, read_write> deposits: array<vec2i>;

fn take_deposit(word: u32) -> vec2i {
    let halves = deposits[word];
    deposits[word] = vec2(0);
    return halves;
}

// The low half is taken as signed, so that a small negative sum keeps its digits.
fn take_float(word: u32) -> f32 {
    let halves = take_deposit(word);
    return (f32(halves.y + i32(halves.x < 0)) * 0x1p32f + f32(halves.x)) / DEPOSIT_UNITS;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn settle_deposits(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= count {
        return;
    }
    var cell = cells[index];
    let first = index * board_WORDS;
    TAKE_NUMBERS
    cells[index] = cell;
}
