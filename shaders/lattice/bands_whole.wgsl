// Reading a board that is one band.

fn board_load(row: i32, column: u32) -> BoardElement {
    return board_present[board_wrap(row, BOARD_HEIGHT) * BOARD_ROW + column];
}
