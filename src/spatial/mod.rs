//! x
mod desc;
mod geometry;
mod grid;
mod records;
pub use desc::{Axis, GridDesc};
pub use grid::Grid;
pub use records::{Position, PrecisePoint};
