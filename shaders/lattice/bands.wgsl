// One band of a board's rows: reads the present and writes the next. Rows are counted from the
// band's first, and may lie above or below it.

var<uniform> board_band: Band;
var<storage, read> board_present: array<BoardElement>;
var<storage, read_write> board_next: array<BoardElement>;

// False for a row beyond a dead edge.
fn board_has_row(row: i32) -> bool {
    return BOARD_IS_TORUS || board_band.first_row + u32(row) < BOARD_HEIGHT;
}
