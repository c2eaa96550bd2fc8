// How `reduce.wgsl` sums floats.

alias Total = f32;

fn widen(value: f32) -> Total {
    return value;
}

fn add(a: Total, b: Total) -> Total {
    return a + b;
}
