//! What a benchmark finds.

use std::fmt;

use crate::gpu::{PassTime, Work};

/// One time that a benchmark found.
#[derive(Clone, Debug)]
pub struct Figure {
    /// What was timed.
    pub name: String,
    /// How many entities, items or cells it had.
    pub count: u64,
    /// The median time.
    pub milliseconds: f64,
    /// The time of a plain copy of its data, on the same device or on the host.
    pub floor_milliseconds: Option<f64>,
    /// The device memory in use.
    pub device_bytes: u64,
    /// The most memory that the process had held by then.
    pub peak_host_bytes: Option<u64>,
    /// What one repeat asks of the device.
    pub work: Work,
    /// The time of each kernel in one repeat, if that was asked for.
    pub passes: Vec<PassTime>,
}

impl Figure {
    /// The line that goes above figures.
    pub const HEADING: &str = "benchmark                                count         ms   a copy ms  bytes each  dispatches";

    /// The device memory for each item, if it used any.
    pub fn bytes_each(&self) -> Option<f64> {
        (self.device_bytes > 0).then(|| self.device_bytes as f64 / self.count.max(1) as f64)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, count, milliseconds, .. } = self;
        let bytes = |bytes: f64| format!("{bytes:.*}", if bytes < 10.0 { 2 } else { 0 });
        let [floor, bytes, dispatches] = [
            self.floor_milliseconds.map(|floor| format!("{floor:.3}")),
            self.bytes_each().map(bytes),
            (self.work.dispatches > 0).then(|| self.work.dispatches.to_string()),
        ]
        .map(Option::unwrap_or_default);
        write!(
            formatter,
            "{name:<36}{count:>10}{milliseconds:>11.3}{floor:>12}{bytes:>12}{dispatches:>12}"
        )?;
        self.passes.iter().try_for_each(|PassTime { label, dispatches, seconds }| {
            write!(formatter, "\n  {label:<44}{:>11.3}{dispatches:>36}", seconds * 1e3)
        })
    }
}
