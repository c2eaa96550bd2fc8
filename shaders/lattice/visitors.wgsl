// The board `THIS` as entities use it: reads its cells, and writes deposits to be added afterwards.
// The host fills in the line in capitals, from the cell's layout.

var<storage, read> THIS_cells: array<THIS_Cell>;
var<storage, read_write> THIS_deposits: array<atomic<i32>>;

fn THIS_size() -> vec2i {
    return vec2i(vec2(THIS_WIDTH, THIS_HEIGHT));
}

fn THIS_has(at: vec2i) -> bool {
    return THIS_IS_TORUS || all(vec2u(at) < vec2(THIS_WIDTH, THIS_HEIGHT));
}

fn THIS_index(at: vec2i) -> u32 {
    return board_wrap(at.y, THIS_HEIGHT) * THIS_WIDTH + board_wrap(at.x, THIS_WIDTH);
}

fn THIS_get(at: vec2i) -> THIS_Cell {
    if THIS_has(at) {
        return THIS_cells[THIS_index(at)];
    }
    return THIS_Cell();
}

fn THIS_add(word: u32, amount: i32) {
    if amount != 0 {
        atomicAdd(&THIS_deposits[word], amount);
    }
}

fn THIS_deposit(at: vec2i, amount: THIS_Cell) {
    if !THIS_has(at) {
        return;
    }
    let first = THIS_index(at) * THIS_WORDS;
    ADD_NUMBERS
}
