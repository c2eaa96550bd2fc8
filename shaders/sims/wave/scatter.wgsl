// The start: x/W + (y/H)·r in 256ths, with r a random whole number from 0 to 31.

// In two parts, so that nothing overflows.
fn in_256ths(numerator: u32, denominator: u32) -> u32 {
    return numerator / denominator * 256u + numerator % denominator * 256u / denominator;
}

fn next(me: u32) -> u32 {
    return in_256ths(my_position().x, board_size().x) + in_256ths(my_position().y * (random_bits(0u) >> 27u), board_size().y);
}
