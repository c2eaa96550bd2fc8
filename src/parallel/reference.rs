//! The primitives on the CPU, with the same results.

/// As [`Scan`](super::Scan): the sum before each value, and then the total.
pub fn scan(values: &[u32]) -> Vec<u32> {
    let sums = values.iter().scan(0u32, |sum, &value| {
        *sum = sum.wrapping_add(value);
        Some(*sum)
    });
    std::iter::once(0).chain(sums).collect()
}

/// As [`CountingSort`](super::CountingSort): the order, and the starts.
pub fn counting_sort(keys: &[u32], key_count: u32) -> (Vec<u32>, Vec<u32>) {
    let clamped = || keys.iter().map(|&key| key.min(key_count) as usize);
    // Each key's entry is its end, and becomes its start as items are placed from the back.
    let mut starts = vec![0; key_count as usize + 1];
    clamped().for_each(|key| starts[key] += 1);
    let mut end = 0;
    for start in &mut starts {
        end += *start;
        *start = end;
    }
    let mut order = vec![0; keys.len()];
    for (item, key) in clamped().enumerate().rev() {
        starts[key] -= 1;
        order[starts[key] as usize] = item as u32;
    }
    (order, starts)
}

/// As [`Compact`](super::Compact): the indices of the flags that are not zero.
pub fn compact(flags: &[u32]) -> Vec<u32> {
    (0..).zip(flags).filter(|&(_, &flag)| flag != 0).map(|(index, _)| index).collect()
}

/// As [`Reduce`](super::Reduce), in `f64`: the minimum, the maximum and the sum.
pub fn reduce<T: super::Number>(values: &[T]) -> (f64, f64, f64) {
    let nothing = (T::HIGHEST.into(), T::LOWEST.into(), 0.0);
    values
        .iter()
        .map(|&value| value.into())
        .fold(nothing, |(min, max, sum), value: f64| (value.min(min), value.max(max), sum + value))
}
