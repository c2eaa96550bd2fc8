// Reading a board of several bands, as far as the ones above and below.

var<storage, read> board_above: array<BoardElement>;
var<storage, read> board_below: array<BoardElement>;

fn board_load(row: i32, column: u32) -> BoardElement {
    if row < 0 {
        return board_above[(board_band.rows_above + u32(row)) * BOARD_ROW + column];
    }
    if u32(row) >= board_band.rows {
        return board_below[(u32(row) - board_band.rows) * BOARD_ROW + column];
    }
    return board_present[u32(row) * BOARD_ROW + column];
}
