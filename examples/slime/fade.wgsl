// The trail spreads to the four cells beside it, and `params` of it lasts.

fn next(me: f32) -> f32 {
    return params * (me + neighbor(-1, 0) + neighbor(1, 0) + neighbor(0, -1) + neighbor(0, 1)) / 5.0;
}
