use std::fmt::Debug;
use std::sync::LazyLock;

use teem::glam::{DVec3, Vec3};
use teem::gpu::{Gpu, Source, Tuning};
use teem::wgpu;

/// A device of its own, with WebGPU's default limits.
pub fn new_gpu() -> Gpu {
    Gpu::with_limits_blocking(wgpu::Limits::default()).expect("the tests need an adapter")
}

pub fn gpu() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(new_gpu);
    &GPU
}

/// The shared device with every kind of code, for inputs too small to need rounds.
pub fn tunings() -> [Gpu; 2] {
    [
        Tuning::HARDWARE,
        Tuning { textures: true, rounds: true, assumes_one_cell: true, ..Tuning::software() },
    ]
    .map(|tuning| gpu().tuned(tuning))
}

pub fn wgsl(text: &str) -> Source {
    Source::new("test.wgsl", text.to_owned())
}

#[track_caller]
pub fn fails<T>(result: teem::Result<T>, words: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(
        words.iter().all(|word| message.contains(word)) && !message.contains('\n'),
        "{message}"
    );
}

#[track_caller]
pub fn same<T: PartialEq + Debug>(context: impl Debug, found: &[T], expected: &[T]) {
    teem::compare::same("item", found, expected)
        .unwrap_or_else(|error| panic!("{context:?}: {error}"));
}

/// Uniform within `extent` of the origin on each axis.
pub fn random_point(random: &mut fastrand::Rng, extent: f32) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * extent
}

pub fn nearest_image(delta: DVec3, period: DVec3) -> DVec3 {
    DVec3::select(period.cmpgt(DVec3::ZERO), delta - period * (delta / period).round(), delta)
}

/// Checks sorted pairs against brute force. `closeness` is a pair's distance over its limit, and
/// only those within 1e-5 of 1 may go either way.
#[track_caller]
pub fn assert_pairs(
    context: impl Debug,
    found: &[[u32; 2]],
    first: usize,
    second: Option<usize>,
    closeness: impl Fn(usize, usize) -> f64,
) {
    let mut found = found.iter().peekable();
    for i in 0..first {
        for j in second.map_or(i + 1..first, |second| 0..second) {
            let (is_found, closeness) =
                (found.next_if_eq(&&[i as u32, j as u32]).is_some(), closeness(i, j));
            assert!(
                is_found == (closeness < 1.0) || (closeness - 1.0).abs() < 1e-5,
                "{context:?}: {i} and {j} at {closeness}"
            );
        }
    }
    assert_eq!(found.next(), None, "{context:?}: a pair that is repeated or out of order");
}

#[cfg(feature = "cli")]
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = std::time::Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(began.elapsed() < std::time::Duration::from_secs(90), "still waiting for {what}");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
