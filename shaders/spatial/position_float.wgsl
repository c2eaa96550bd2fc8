// How the grid `THIS` treats positions that are plain f32 vectors. Reads its shape.

alias THIS_Position = THIS_Vector;

fn THIS_wrap(position: vec3f) -> vec3f {
    if THIS_PERIODIC {
        return position - whole_periods(position, THIS_shape.period, THIS_shape.inverse_period);
    }
    return position;
}

// From `a` to the nearest image of `b`.
fn THIS_delta(a: THIS_Position, b: THIS_Position) -> THIS_Vector {
    let start = THIS_wrap(WIDEN(a));
    var end = THIS_wrap(WIDEN(b));
    if THIS_PERIODIC {
        // Moving the end first keeps a difference across the seam exact.
        end -= whole_periods(end - start, THIS_shape.period, THIS_shape.inverse_period);
    }
    return NARROW(end - start);
}

fn THIS_is_finite(position: THIS_Position) -> bool {
    return all_finite(WIDEN(position));
}

// Clamping never moves two points apart, so those outside the bounds are still found.
fn THIS_locate(position: THIS_Position) -> Place {
    let first = vec3f(THIS_shape.first_cell);
    let last = vec3f(THIS_shape.last_cell);
    let scaled = (THIS_wrap(WIDEN(position)) - THIS_shape.origin) * THIS_shape.inverse_width;
    let inside = clamp(scaled, first, last + 1.0);
    let cell = min(floor(inside), last);
    return Place(vec3i(cell), inside - cell, THIS_shape.slack + abs(inside) * 0x1p-21f);
}
