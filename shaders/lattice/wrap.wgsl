// Coordinates on a torus. Reads and writes nothing.

// Takes any `index` to the one from 0 to `length` that it stands for.
fn board_wrap(index: i32, length: u32) -> u32 {
    return (u32(index) + length * (0x40000000u / length)) % length;
}
