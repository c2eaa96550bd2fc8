// The board `THIS` as entities use it: reads its cells, and writes deposits to be added afterwards.
// The host fills in the line in capitals, from the cell's layout.

var<storage, read> THIS_cells: array<THIS_Cell>;
// For each word of a cell, the low and the high half of a sum.
var<storage, read_write> THIS_deposits: array<atomic<u32>>;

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

fn THIS_add(word: u32, halves: vec2u) {
    var high = halves.y;
    if halves.x != 0u {
        high += u32(atomicAdd(&THIS_deposits[2u * word], halves.x) > ~halves.x);
    }
    if high != 0u {
        atomicAdd(&THIS_deposits[2u * word + 1u], high);
    }
}

fn THIS_add_float(word: u32, amount: f32) {
    let units = min(round(abs(amount) * DEPOSIT_UNITS), 0x1p62f);
    let high = floor(units * 0x1p-32f);
    let halves = vec2u(vec2(units - high * 0x1p32f, high));
    THIS_add(word, select(halves, ~halves + vec2(1u, u32(halves.x == 0u)), amount < 0.0));
}

fn THIS_deposit(at: vec2i, amount: THIS_Cell) {
    if !THIS_has(at) {
        return;
    }
    let first = THIS_index(at) * THIS_WORDS;
    ADD_NUMBERS
}
