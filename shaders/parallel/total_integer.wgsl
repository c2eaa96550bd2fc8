// How `reduce.wgsl` sums integers: in 64 bits, low word first, so that no sum wraps round.

alias Total = vec2u;

fn widen(value: Number) -> Total {
    return vec2(u32(value), select(0u, ~0u, value < Number()));
}

fn add(a: Total, b: Total) -> Total {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x));
}
