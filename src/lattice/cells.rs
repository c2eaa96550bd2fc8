//! A rectangle of Life's cells on the host, laid out as on the GPU.

use glam::{IVec2, UVec2};

use super::{BoardDesc, Edges, Region};
use crate::Result;
use crate::error::ensure;

/// Cells with up to 256 states. Each row has one plane of words for each bit of a state, and the
/// lowest bit of a word is its leftmost cell. Bits past the end of a row are zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cells {
    size: UVec2,
    planes: u32,
    pub(super) words: Vec<u32>,
}

impl Cells {
    /// Dead cells, with room for states below 2 to the power of `planes`.
    pub fn new(size: UVec2, planes: u32) -> Result<Self> {
        ensure!((1..=8).contains(&planes), "a state has from 1 to 8 bits, not {planes}");
        let row_words = size.x.div_ceil(32) as usize * planes as usize;
        BoardDesc { size: size.max(UVec2::ONE), edges: Edges::Dead }
            .check_fits(4 * row_words as u64)?;
        Ok(Self { size, planes, words: vec![0; row_words * size.y as usize] })
    }

    /// Cells from rows of text, in which `.` is dead and anything else is alive.
    pub fn from_rows(rows: &[&str]) -> Result<Self> {
        let width = rows.iter().map(|row| row.chars().count()).max().unwrap_or(0);
        let mut cells = Self::new(UVec2::new(width as u32, rows.len() as u32), 1)?;
        for (y, row) in (0..).zip(rows) {
            (0..)
                .zip(row.chars())
                .for_each(|(x, cell)| cells.set(UVec2::new(x, y), (cell != '.').into()));
        }
        Ok(cells)
    }

    /// Cells from their [`Cells::words`].
    pub fn with_words(size: UVec2, planes: u32, words: Vec<u32>) -> Result<Self> {
        let empty = Self::new(size, planes)?;
        ensure!(
            words.len() == empty.words.len(),
            "{}x{} cells of {planes} bits are not {} words",
            size.x,
            size.y,
            words.len()
        );
        // The copy leaves out any bits past the end of a row.
        Ok(Self::from_words(size, planes, words).copied_into(IVec2::ZERO, empty))
    }

    pub(super) fn from_words(size: UVec2, planes: u32, words: Vec<u32>) -> Self {
        Self { size, planes, words }
    }

    /// The width and height.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The bits of each state.
    pub fn planes(&self) -> u32 {
        self.planes
    }

    /// All the words.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    fn row_range(&self, y: u32, plane: u32) -> std::ops::Range<usize> {
        let length = self.size.x.div_ceil(32) as usize;
        let start = (y as usize * self.planes as usize + plane as usize) * length;
        start..start + length
    }

    /// One plane of one row.
    pub fn row(&self, y: u32, plane: u32) -> &[u32] {
        &self.words[self.row_range(y, plane)]
    }

    /// The state of a cell, or 0 if there is none there.
    pub fn get(&self, at: UVec2) -> u8 {
        let bit = |plane| (self.row(at.y, plane)[at.x as usize / 32] >> (at.x % 32) & 1) << plane;
        if at.cmplt(self.size).all() { (0..self.planes).map(bit).sum::<u32>() as u8 } else { 0 }
    }

    /// Sets a cell, if there is one there. Bits of the state that there is no room for are dropped.
    pub fn set(&mut self, at: UVec2, state: u8) {
        self.fill(at, 1, state);
    }

    /// As [`Cells::set`], for `length` cells to the right from `at`.
    #[inline]
    pub fn fill(&mut self, at: UVec2, length: u32, state: u8) {
        let (mut x, end) = (at.x, at.x.saturating_add(length).min(self.size.x));
        while x < end && at.y < self.size.y {
            let count = (32 - x % 32).min(end - x);
            let mask = u32::MAX >> (32 - count) << (x % 32);
            for plane in 0..self.planes {
                let index = self.row_range(at.y, plane).start + x as usize / 32;
                self.words[index] =
                    self.words[index] & !mask | if state >> plane & 1 == 1 { mask } else { 0 };
            }
            x += count;
        }
    }

    /// The runs of equal cells that make up a row: each one's length and state.
    pub fn runs(&self, y: u32) -> impl Iterator<Item = (u32, u8)> {
        // A bit is set where a cell differs from the one before it.
        let changes = move |word: usize| {
            let change = |row: &[u32]| {
                row[word]
                    ^ (row[word] << 1
                        | word.checked_sub(1).map_or(row[0] & 1, |before| row[before] >> 31))
            };
            let bits = (0..self.planes).fold(0, |bits, plane| bits | change(self.row(y, plane)));
            let remaining =
                std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
            remaining
                .take_while(|&bits| bits != 0)
                .map(move |bits| 32 * word as u32 + bits.trailing_zeros())
        };
        let ends = (0..self.size.x.div_ceil(32) as usize)
            .flat_map(changes)
            .filter(|&end| end < self.size.x);
        ends.chain((self.size.x > 0).then_some(self.size.x)).scan(0, move |start, end| {
            let start = std::mem::replace(start, end);
            Some((end - start, self.get(UVec2::new(start, y))))
        })
    }

    /// The highest state of any cell.
    pub fn highest_state(&self) -> u8 {
        let in_word = |y: u32, word: usize| {
            // From the top bit down, keep the cells that have it, if any do.
            let narrow = |(cells, state): (u32, u8), plane| match cells & self.row(y, plane)[word] {
                0 => (cells, state),
                higher => (higher, state | 1 << plane),
            };
            (0..self.planes).rev().fold((u32::MAX, 0), narrow).1
        };
        self.each_word().map(|(y, word)| in_word(y, word)).max().unwrap_or(0)
    }

    fn each_word(&self) -> impl Iterator<Item = (u32, usize)> {
        (0..self.size.y)
            .flat_map(|y| (0..self.size.x.div_ceil(32) as usize).map(move |word| (y, word)))
    }

    /// How many cells are not dead.
    pub fn population(&self) -> u64 {
        let in_word = |y, word: usize| {
            (0..self.planes).fold(0, |bits, plane| bits | self.row(y, plane)[word]).count_ones()
        };
        self.each_word().map(|(y, word)| u64::from(in_word(y, word))).sum()
    }

    /// The 32 cells of a plane from column `x` on. Those outside are dead.
    pub(super) fn bits_from(&self, x: i32, y: u32, plane: u32) -> u32 {
        let row = if plane < self.planes { self.row(y, plane) } else { &[] };
        let word = |index: i32| u64::from(row.get(index as usize).copied().unwrap_or(0));
        ((word(x >> 5) | word((x >> 5) + 1) << 32) >> (x & 31)) as u32
    }

    /// These cells with their top left at `corner` of a rectangle of `size` and `planes`.
    /// What lies outside that is cut off.
    pub fn placed(&self, corner: IVec2, size: UVec2, planes: u32) -> Result<Self> {
        Self::new(size, planes).map(|placed| self.copied_into(corner, placed))
    }

    pub(super) fn cropped(&self, Region { corner, size }: Region) -> Self {
        let words = vec![0; size.x.div_ceil(32) as usize * (self.planes * size.y) as usize];
        self.copied_into(-corner.as_ivec2(), Self { size, planes: self.planes, words })
    }

    fn copied_into(&self, corner: IVec2, mut target: Self) -> Self {
        let width = target.size.x;
        for (y, source_y) in (0..target.size.y)
            .map(|y| (y, y.wrapping_sub(corner.y as u32)))
            .filter(|&(_, y)| y < self.size.y)
        {
            for plane in 0..target.planes {
                let range = target.row_range(y, plane);
                for (word, x) in target.words[range].iter_mut().zip((0..).step_by(32)) {
                    *word = self.bits_from(x as i32 - corner.x, source_y, plane)
                        & u32::MAX >> (x + 32u32).saturating_sub(width);
                }
            }
        }
        target
    }
}
