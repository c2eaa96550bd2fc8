// Adds entities' deposits to the cells, and clears them. One invocation is one cell.
// The host fills in the line in capitals, from the cell's layout.

var<uniform> count: u32;
var<storage, read_write> cells: array<board_Cell>;
var<storage, read_write> deposits: array<i32>;

fn take_deposit(word: u32) -> i32 {
    let amount = deposits[word];
    deposits[word] = 0;
    return amount;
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
