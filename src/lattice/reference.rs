//! Life on the CPU, with the same bits. It adds up words as the GPU does, but reads the rule as it
//! goes rather than compiling it.

use std::array::from_fn;

use glam::UVec2;
use rayon::prelude::*;

use super::{Cells, Edges, Neighborhood, Rule};
use crate::Result;
use crate::entities::Random;

/// Words that are worked on at once.
const LANES: usize = 8;
const WORDS_PER_TASK: usize = 1 << 14;

type Words = [u32; LANES];

/// As [`LifeBoard::scatter`](super::LifeBoard::scatter).
pub fn scatter(size: UVec2, rule: &Rule, seed: u64, density: f32) -> Result<Cells> {
    let (mut cells, random) = (Cells::new(size, rule.planes())?, Random::new(seed, 0, 0));
    let (words, threshold) =
        (size.x.div_ceil(32) as usize, (f64::from(density) * 2f64.powi(31)) as u32);
    cells.words.par_chunks_mut((words * rule.planes() as usize).max(1)).zip(0..size.y).for_each(
        |(row, y)| {
            for pair in 0..size.x.div_ceil(2) {
                let draws = random.bits(pair, y) >> 1u32;
                let alive = u32::from(draws.x < threshold)
                    | u32::from(draws.y < threshold && 2 * pair + 1 < size.x) << 1;
                row[pair as usize / 16] |= alive << (2 * pair % 32);
            }
        },
    );
    Ok(cells)
}

/// As [`LifeBoard::set_rule`](super::LifeBoard::set_rule) with another number of states.
pub fn live_cells(cells: &Cells, rule: &Rule) -> Result<Cells> {
    let (mut live, words) =
        (Cells::new(cells.size(), rule.planes())?, cells.size().x.div_ceil(32) as usize);
    let mut row = vec![0; words + 2];
    for (planes, y) in live.words.chunks_exact_mut((words * rule.planes() as usize).max(1)).zip(0..)
    {
        load_alive(cells, Edges::Dead, y, &mut row);
        planes[..words].copy_from_slice(&row[1..=words]);
    }
    Ok(live)
}

/// As [`LifeBoard::step`](super::LifeBoard::step). The cells must have the rule's planes.
pub fn step(cells: &mut Cells, rule: &Rule, edges: Edges, generations: u64) -> Result<()> {
    rule.check()?;
    crate::error::ensure!(
        cells.planes() == rule.planes(),
        "the rule {rule} needs cells of {} bits",
        rule.planes()
    );
    let row_words = (cells.size().x.div_ceil(32) * rule.planes()).max(1) as usize;
    let rows_per_task = WORDS_PER_TASK.div_ceil(row_words).max(8);
    let mut next = cells.clone();
    // One hand-over to the thread pool, rather than one a generation.
    rayon::scope(|_| {
        for _ in 0..generations {
            let tasks = next.words.par_chunks_mut(rows_per_task * row_words).enumerate();
            tasks.for_each(|(task, rows)| {
                step_rows(cells, rule, edges, (task * rows_per_task) as i64, rows)
            });
            std::mem::swap(cells, &mut next);
        }
    });
    Ok(())
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2", "aarch64+neon"))]
fn step_rows(cells: &Cells, rule: &Rule, edges: Edges, first_row: i64, next: &mut [u32]) {
    let (width, words) = (cells.size().x, cells.size().x.div_ceil(32) as usize);
    // Each total that gives life, and whether it does so for a dead cell and for a live one.
    let all = |is_set: bool| u32::from(is_set).wrapping_neg();
    let outcome = |total: u32| {
        (
            total,
            all(rule.birth >> total & 1 == 1),
            all(u32::from(rule.survival) << 1 >> total & 1 == 1),
        )
    };
    let outcomes: Vec<_> =
        (0..=9).map(outcome).filter(|&(_, born, survives)| born | survives != 0).collect();

    let mut rows: [Vec<u32>; 3] = from_fn(|_| vec![0; words.next_multiple_of(LANES) + 2]);
    let mut lives = vec![0; words.next_multiple_of(LANES)];
    load_alive(cells, edges, first_row - 1, &mut rows[1]);
    load_alive(cells, edges, first_row, &mut rows[2]);
    for (next, y) in next.chunks_exact_mut(words * rule.planes() as usize).zip(first_row..) {
        rows.rotate_left(1);
        load_alive(cells, edges, y + 1, &mut rows[2]);
        match rule.neighborhood {
            Neighborhood::Moore => find_lives(&rows, &outcomes, &mut lives, [[!0, !0], [!0, !0]]),
            Neighborhood::Hexagonal => find_lives(&rows, &outcomes, &mut lives, [[!0, 0], [0, !0]]),
            Neighborhood::VonNeumann => find_lives(&rows, &outcomes, &mut lives, [[0, 0], [0, 0]]),
        }
        lives[words - 1] &= u32::MAX >> (32 * words as u32 - width);
        match rule.states {
            2 => next.copy_from_slice(&lives[..words]),
            _ => age(cells, rule, y as u32, &lives, next),
        }
    }
}

/// A row's live cells from the second word of `row` on, with the cell beyond each end in place.
#[inline(always)]
fn load_alive(cells: &Cells, edges: Edges, y: i64, row: &mut [u32]) {
    let UVec2 { x: width, y: height } = cells.size();
    let (words, wrapped) = (width.div_ceil(32) as usize, y.rem_euclid(height.into()));
    if edges == Edges::Dead && wrapped != y {
        return row.fill(0);
    }
    row[1..=words].copy_from_slice(cells.row(wrapped as u32, 0));
    for plane in 1..cells.planes() {
        row[1..]
            .iter_mut()
            .zip(cells.row(wrapped as u32, plane))
            .for_each(|(alive, other)| *alive &= !other);
    }
    if edges == Edges::Torus {
        (row[0], row[words + 1]) = (row[words] >> ((width - 1) % 32) << 31, 0);
        row[1 + width as usize / 32] |= (row[1] & 1) << (width % 32);
    }
}

/// `corners` masks the west and east neighbours in the rows above and below.
#[inline(always)]
fn find_lives(
    rows: &[Vec<u32>; 3],
    outcomes: &[(u32, u32, u32)],
    lives: &mut [u32],
    corners: [[u32; 2]; 2],
) {
    let add = |a: u32, b: u32, c: u32| (a ^ b ^ c, a & b | (a ^ b) & c);
    for (lives, first) in lives.as_chunks_mut::<LANES>().0.iter_mut().zip((0..).step_by(LANES)) {
        let [above, middle, below] = rows.each_ref().map(|row| &row[first..first + LANES + 2]);
        let mut total: [Words; 4] = [[0; LANES]; 4];
        for lane in 0..LANES {
            let across = |row: &[u32], [west, east]: [u32; 2]| {
                let word = row[lane + 1];
                add(
                    (word << 1 | row[lane] >> 31) & west,
                    word,
                    (word >> 1 | row[lane + 2] << 31) & east,
                )
            };
            let (a, b, c) =
                (across(above, corners[0]), across(middle, [!0, !0]), across(below, corners[1]));
            let ((ones, carry), (twos, fours)) = (add(a.0, b.0, c.0), add(a.1, b.1, c.1));
            (total[0][lane], total[1][lane]) = (ones, carry ^ twos);
            (total[2][lane], total[3][lane]) = (fours ^ carry & twos, fours & carry & twos);
        }

        let mut found: Words = [0; LANES];
        for &(wanted, born, survives) in outcomes {
            let [a, b, c, d] = from_fn(|bit| (wanted >> bit & 1).wrapping_neg());
            for lane in 0..LANES {
                let differs = (total[0][lane] ^ a)
                    | (total[1][lane] ^ b)
                    | (total[2][lane] ^ c)
                    | (total[3][lane] ^ d);
                found[lane] |= !differs & (born ^ middle[lane + 1] & (born ^ survives));
            }
        }
        lives.copy_from_slice(&found);
    }
}

/// The next states of a row under a Generations rule.
#[inline(always)]
fn age(cells: &Cells, rule: &Rule, y: u32, lives: &[u32], next: &mut [u32]) {
    let words = next.len() / rule.planes() as usize;
    let planes: Vec<_> = (0..rule.planes()).map(|plane| cells.row(y, plane)).collect();
    for (word, lives) in lives[..words].iter().enumerate() {
        let is = |state: u16| {
            (0..).zip(&planes).fold(!0, |all, (plane, row)| {
                all & if state >> plane & 1 == 1 { row[word] } else { !row[word] }
            })
        };
        let (mut carry, ends) = (!(is(0) & !lives | is(1) & lives), is(rule.states - 1));
        for (plane, row) in planes.iter().enumerate() {
            next[plane * words + word] = (row[word] ^ carry) & !ends;
            carry &= row[word];
        }
    }
}
