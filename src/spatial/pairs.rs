//! Pairs of points that were found, as the host keeps them.

use rayon::prelude::*;

use crate::Result;
use crate::error::ensure;
use crate::memory::check_host_fits;

/// The pairs of one search, in the form in which they were found.
#[derive(Debug, Default)]
pub struct Pairs {
    /// The time that finding them took, without compiling shaders or reading the result back.
    pub seconds: f64,
    /// Pairs that are rows already.
    pub(super) rows: Vec<[u32; 2]>,
    pub(super) pieces: Vec<Piece>,
    /// The row in the input of each slot.
    pub(super) subject_rows: Vec<u32>,
    /// The same for the other set, if there are two.
    pub(super) other_rows: Option<Vec<u32>>,
}

/// The lists of some consecutive subjects.
#[derive(Debug, Default)]
pub(super) struct Piece {
    pub first_slot: usize,
    /// Where each subject's list ends in `others`.
    pub ends: Vec<u32>,
    pub others: Vec<u32>,
}

impl Pairs {
    /// The most pairs that one search can give.
    pub const MOST: u64 = u32::MAX as u64 - 1;

    pub(super) fn of_rows(seconds: f64, rows: Vec<[u32; 2]>) -> Self {
        Self { seconds, rows, ..Default::default() }
    }

    pub(super) fn check_fits(count: u64) -> Result<()> {
        ensure!(
            count <= Self::MOST,
            "there are {count} pairs, but at most {} can be listed",
            Self::MOST
        );
        // An entry of a list, and then the sorted pair.
        check_host_fits("pairs", count, 12)
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.rows.len() + self.pieces.iter().map(|piece| piece.others.len()).sum::<usize>()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Rows `[i, j]`, sorted by i and then j. Within one set, each pair is there once, with i < j.
    pub fn into_sorted(mut self) -> Vec<[u32; 2]> {
        if self.pieces.is_empty() {
            self.rows.par_sort_unstable_by_key(|&[i, j]| u64::from(i) << 32 | u64::from(j));
            return self.rows;
        }
        let mut places = vec![0; self.subject_rows.len() + 1];
        self.for_each(|[i, _]| places[i as usize + 1] += 1);
        (1..places.len()).for_each(|row| places[row] += places[row - 1]);

        let mut pairs = vec![[0; 2]; self.len()];
        self.for_each(|pair| {
            let place: &mut usize = &mut places[pair[0] as usize];
            pairs[*place] = pair;
            *place += 1;
        });
        pairs
            .par_chunk_by_mut(|a, b| a[0] == b[0])
            .for_each(|row| row.sort_unstable_by_key(|pair| pair[1]));
        pairs
    }

    fn for_each(&self, mut take: impl FnMut([u32; 2])) {
        for Piece { first_slot, ends, others } in &self.pieces {
            let mut start = 0;
            for (&i, &end) in self.subject_rows[*first_slot..].iter().zip(ends) {
                for &other in &others[start..end as usize] {
                    take(match &self.other_rows {
                        Some(rows) => [i, rows[other as usize]],
                        None => {
                            let j = self.subject_rows[other as usize];
                            [i.min(j), i.max(j)]
                        }
                    });
                }
                start = end as usize;
            }
        }
    }
}
