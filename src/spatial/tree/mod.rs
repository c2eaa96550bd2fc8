//! Searches of a k-d tree on the GPU: nearest neighbours, and pairs where a grid's cells are crowded.

mod build;

use std::borrow::Cow;
use std::ops::Range;

use glam::{DVec3, UVec2, UVec4};
use rayon::prelude::*;
use web_time::Instant;

use super::Pairs;
use super::fitting::Fitted;
use super::grid_search::read_in_pieces;
use super::open_search::{OpenSearch, Wanted};
use super::pairs::{Lists, Piece};
use crate::gpu::{Bindings, Buffer, Gpu, Kernel, Shader, Source, library};
use crate::parallel::{Reduce, Scan};
use crate::{Result, gpu_struct};
use build::{Frame, Tree};

/// The most subjects in one dispatch, and the nodes that each visits there. This is short enough
/// for a watchdog, and for the 65,535 turns of loops that old Mesa allows.
const SUBJECTS_AT_ONCE: u32 = 1 << 18;
const NODES_AT_ONCE: u32 = 256;
const SUBJECTS_PER_PIECE: usize = 4096;

gpu_struct! {
    struct WalkRound { first: u32, count: u32, is_first: u32 }

    /// `base` is the entry at the start of the buffer of neighbours.
    struct ListMode { reach_squared: f32, is_half: u32, fills: u32, base: u32 }
}

/// The `k` nearest of each subject, in no order.
pub(super) async fn nearest(gpu: &Gpu, images: OpenSearch, k: usize) -> Result<Lists> {
    let sets: Vec<_> =
        images.sets().map(|set| Cow::from_iter(set.iter().map(|image| image.position))).collect();
    let k = k.min(sets[sets.len() - 1].len());
    let (search, mut found) =
        TreeSearch::new(gpu, images, &sets, library!("spatial/tree/nearest.wgsl")).await?;
    let subjects = found.subjects.len() as u32;
    let at_once = (gpu.max_buffer_bytes().min(1 << 27) / 8 / k as u64).min(subjects.into()) as u32;
    let heaps = Buffer::<UVec2>::new(gpu, "neighbours", at_once * k as u32)?;
    for first in (0..subjects).step_by(at_once as usize) {
        let (began, slots) = (Instant::now(), first..subjects.min(first + at_once));
        let bindings = Bindings::new()
            .buffer("heaps", &heaps)
            .value("heap_layout", &UVec2::new(first, k as u32));
        search.walk(gpu, slots.clone(), bindings).await?;
        found.seconds += began.elapsed().as_secs_f64();

        let entries =
            gpu.run(|recorder| recorder.read(&heaps, 0..(slots.len() * k) as u32)).await?;
        let entries = entries.wait().await?;
        let piece = |(number, entries): (usize, &[UVec2])| Piece {
            first_slot: first as usize + number * SUBJECTS_PER_PIECE,
            ends: (k as u32..=entries.len() as u32).step_by(k).collect(),
            others: entries.iter().map(|entry| entry.y).collect(),
        };
        found.pieces.par_extend(entries.par_chunks(SUBJECTS_PER_PIECE * k).enumerate().map(piece));
    }
    Ok(found)
}

pub(super) async fn pairs(
    gpu: &Gpu,
    images: OpenSearch,
    fitted: &Fitted<'_>,
    wanted: Wanted,
) -> Result<Lists> {
    let is_half = images.others.is_none();
    let (search, mut found) =
        TreeSearch::new(gpu, images, &fitted.sets, library!("spatial/tree/within.wgsl")).await?;
    let (began, subjects) = (Instant::now(), found.subjects.len() as u32);
    let reach = (f64::from(fitted.desc.radius) * search.frame.scale).min(2f64.powi(60)) as f32;
    let (lengths, starts) =
        (Buffer::<u32>::new(gpu, "lists", subjects)?, Buffer::new(gpu, "lists", subjects + 4)?);
    let bindings = |neighbors: &Buffer<u32>, base: Option<u32>| {
        let mode = ListMode {
            reach_squared: reach * reach,
            is_half: is_half.into(),
            fills: base.is_some().into(),
            base: base.unwrap_or(0),
        };
        Bindings::new()
            .value("mode", &mode)
            .buffer("list_lengths", &lengths)
            .buffer("list_starts", &starts)
            .buffer("list_neighbors", neighbors)
    };

    search.walk(gpu, 0..subjects, bindings(&Buffer::new(gpu, "neighbours", 1)?, None)).await?;
    let mut sum = Reduce::<u32>::new(gpu)?;
    gpu.run(|recorder| sum.record(recorder, &lengths)).await?;
    found.count = sum.summary().read(gpu).await?[0].total();
    found.seconds += began.elapsed().as_secs_f64();
    if wanted == Wanted::Lists {
        Pairs::check_fits(found.count, fitted.sets.iter().map(|set| set.len()).sum())?;
        gpu.run(|recorder| Scan::default().record(recorder, &lengths, &starts)).await?;
        let neighbors = Buffer::new(
            gpu,
            "neighbours",
            found.count.clamp(1, gpu.max_buffer_bytes() / 4) as u32,
        )?;
        let fill =
            async |slots, base| search.walk(gpu, slots, bindings(&neighbors, Some(base))).await;
        read_in_pieces(
            gpu,
            &mut found,
            &starts.read(gpu).await?[..=subjects as usize],
            &neighbors,
            fill,
        )
        .await?;
    }
    Ok(found)
}

struct TreeSearch {
    frame: Frame,
    kernel: Kernel,
    bindings: Bindings,
    unfinished: Buffer<u32>,
}

impl TreeSearch {
    /// Builds the trees. The subjects get one too, so that neighbouring lanes walk the same nodes.
    async fn new(
        gpu: &Gpu,
        images: OpenSearch,
        sets: &[Cow<'_, [DVec3]>],
        hooks: Source,
    ) -> Result<(Self, Lists)> {
        let (frame, mut found) = (Frame::of(sets), Lists::default());
        let subjects =
            Tree::build(gpu, &images.subjects, &sets[0], frame, &mut found.seconds).await?;
        found.subjects = subjects.in_slot_order(gpu, &images.subjects).await?;
        let bindings = Bindings::new().buffer("subjects", &subjects.points);
        let mut tree = subjects;
        if let Some(others) = &images.others {
            tree = Tree::build(gpu, others, &sets[1], frame, &mut found.seconds).await?;
            found.others = Some(tree.in_slot_order(gpu, others).await?);
        }

        let shader =
            (Shader::new("tree").import(Tree::wgsl()).declare::<WalkRound>().declare::<ListMode>())
                .define("NODES_AT_ONCE", NODES_AT_ONCE)
                .source(library!("spatial/tree/walk.wgsl"))
                .source(hooks)
                .workgroup_size(64);
        let walks = Buffer::<UVec4>::new(gpu, "walks", SUBJECTS_AT_ONCE.min(sets[0].len() as u32))?;
        let unfinished = Buffer::new(gpu, "flags", 1)?;
        let bindings = bindings
            .and(&tree.bindings())
            .buffer("walks", &walks)
            .buffer("unfinished", &unfinished);
        Ok((Self { frame, kernel: shader.kernel(gpu, "walk")?, bindings, unfinished }, found))
    }

    /// Takes each of these subjects through the tree.
    async fn walk(&self, gpu: &Gpu, slots: Range<u32>, bindings: Bindings) -> Result<()> {
        let bindings = bindings.and(&self.bindings);
        for first in slots.clone().step_by(SUBJECTS_AT_ONCE as usize) {
            let mut round =
                WalkRound { first, count: SUBJECTS_AT_ONCE.min(slots.end - first), is_first: 1 };
            loop {
                let unfinished = gpu.run(|recorder| {
                    recorder.clear(&self.unfinished, 0..1)?;
                    recorder.dispatch(
                        &self.kernel,
                        round.count,
                        &bindings.clone().value("walk_round", &round),
                    )?;
                    recorder.read(&self.unfinished, 0..1)
                });
                if unfinished.await?.wait().await?[0] == 0 {
                    break;
                }
                round.is_first = 0;
            }
        }
        Ok(())
    }
}
