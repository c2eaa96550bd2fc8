//! What a kernel was asked to be.

use crate::gpu::{Bindings, Layout, Shader, Source};
use crate::world::parts::Parts;

/// Parts are by name and index.
#[derive(Clone)]
pub(in crate::world) struct Spec {
    pub pool: usize,
    pub source: Source,
    pub imports: Shader,
    pub params: Option<&'static Layout>,
    pub bindings: Bindings,
    pub pools: Vec<(String, usize)>,
    /// By the index of their pool.
    pub links: Vec<(String, usize)>,
    pub grids: Vec<(String, usize)>,
    pub queues: Vec<(String, usize)>,
    pub colliders: Vec<(String, usize)>,
    pub contacts: Vec<(String, usize)>,
    pub boards: Vec<(String, usize)>,
    pub scenery: Vec<(String, usize)>,
    /// Which of `grids` calls `pair`.
    pub interaction: Option<usize>,
}

impl Spec {
    pub fn new(pool: usize, source: Source) -> Self {
        Self {
            pool,
            source,
            imports: Shader::new("imports"),
            params: None,
            bindings: Bindings::new(),
            pools: Vec::new(),
            links: Vec::new(),
            grids: Vec::new(),
            queues: Vec::new(),
            colliders: Vec::new(),
            contacts: Vec::new(),
            boards: Vec::new(),
            scenery: Vec::new(),
            interaction: None,
        }
    }

    pub fn has_name(&self, name: &str) -> bool {
        [
            &self.pools,
            &self.links,
            &self.grids,
            &self.queues,
            &self.colliders,
            &self.contacts,
            &self.boards,
            &self.scenery,
        ]
        .into_iter()
        .flatten()
        .any(|(known, _)| known == name)
    }

    /// The WGSL that the user gave.
    pub fn user_wgsl(&self) -> Shader {
        Shader::new(self.source.label()).source(self.source.clone()).import(self.imports.clone())
    }

    /// The grid of a kernel that interacts, with its name.
    pub(super) fn interacts_through(&self) -> &(String, usize) {
        &self.grids[self.interaction.expect("the kernel interacts")]
    }

    /// The variables through which the kernel could read others of its own pool.
    pub(super) fn own_pool_variables(&self, parts: &Parts) -> impl Iterator<Item = String> {
        let pools = self.pools.iter().filter(|(_, pool)| *pool == self.pool);
        let is_within =
            |pool| parts.links_of(pool).is_some_and(|links| links.ends == [self.pool; 2]);
        let links = self.links.iter().filter(move |(_, pool)| is_within(*pool));
        (pools.map(|(name, _)| format!("{name}_records")))
            .chain(links.map(|(name, _)| format!("{name}_far_records")))
    }

    /// The grid that the kernel can read its own entities from.
    pub(super) fn own_grid(&self, parts: &Parts) -> Option<&(String, usize)> {
        let grids = self.interaction.map_or(&self.grids[..], |index| &self.grids[index..=index]);
        grids.iter().find(|(_, grid)| parts.grids[*grid].pool == self.pool)
    }
}
