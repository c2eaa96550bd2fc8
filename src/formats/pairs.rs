//! Writing pairs, with the columns that were asked for.

use std::path::Path;
use std::str::FromStr;

use super::tables::write_numbers;
use crate::spatial::Pair;
use crate::{Error, Result};

/// What can be written of a pair after its `i` and `j`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairColumn {
    /// Three integers, `shift_a`, `shift_b` and `shift_c`.
    Shift,
    /// `distance`.
    Distance,
    /// `dx`, `dy` and, in 3D, `dz`.
    Vector,
}

impl FromStr for PairColumn {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.trim().to_lowercase().trim_end_matches('s') {
            "shift" => Ok(Self::Shift),
            "distance" => Ok(Self::Distance),
            "vector" => Ok(Self::Vector),
            _ => Err(Error::Input(format!(
                "a pair has a shift, a distance and a vector, but no {name:?}"
            ))),
        }
    }
}

/// The columns of a file of pairs.
#[derive(Clone, Copy, Debug)]
pub struct PairLayout<'a> {
    /// Those after `i` and `j`, in order.
    pub columns: &'a [PairColumn],
    /// The parts of a vector, 2 or 3.
    pub dimensions: usize,
    /// For the pairs of a batch, each system's first row. Rows are then counted within their
    /// systems, after a first column `frame`.
    pub first_rows: Option<&'a [u32]>,
}

/// Writes pairs as the columns `i` and `j`.
pub fn write_pairs(path: &Path, pairs: &[[u32; 2]]) -> Result<()> {
    write_numbers(path, "", &["i", "j"], pairs.len(), pairs.as_flattened().iter().copied())
}

/// Writes pairs with more columns. An NPY file has `i64`s if all are whole, and otherwise `f64`s.
pub fn write_pair_columns(path: &Path, pairs: &[Pair], layout: PairLayout) -> Result<()> {
    let PairLayout { columns, dimensions, first_rows } = layout;
    let mut names = Vec::from_iter(first_rows.map(|_| "frame").into_iter().chain(["i", "j"]));
    names.extend(columns.iter().flat_map(|column| match column {
        PairColumn::Shift => &["shift_a", "shift_b", "shift_c"][..],
        PairColumn::Distance => &["distance"],
        PairColumn::Vector => &["dx", "dy", "dz"][..dimensions],
    }));

    let values = pairs.chunks(1024).flat_map(|pairs| {
        let mut values = Vec::with_capacity(pairs.len() * names.len());
        for pair in pairs {
            let frame =
                first_rows.map(|rows| rows.partition_point(|&row| row <= pair.i).saturating_sub(1));
            let first = frame.zip(first_rows).map_or(0, |(frame, rows)| rows[frame]);
            let whole =
                frame.map(|frame| frame as u32).into_iter().chain([pair.i - first, pair.j - first]);
            values.extend(whole.map(f64::from));
            for column in columns {
                match column {
                    PairColumn::Shift => values.extend(pair.shift.to_array().map(f64::from)),
                    PairColumn::Distance => values.push(pair.distance()),
                    PairColumn::Vector => values.extend(&pair.vector.to_array()[..dimensions]),
                }
            }
        }
        values
    });
    match columns.iter().all(|&column| column == PairColumn::Shift) {
        true => write_numbers(path, "", &names, pairs.len(), values.map(|value| value as i64)),
        false => write_numbers(path, "", &names, pairs.len(), values),
    }
}
