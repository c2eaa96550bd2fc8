//! From a user's WGSL to a whole shader: only what it calls is added, and only that costs anything.

use std::collections::HashSet;

use glam::UVec2;

use super::channels::{Channel, Entry, MOST_CHANNELS};
use super::collision::Touch;
use super::program::Spec;
use super::state::{Parts, record_name};
use crate::entities::{Directory, Handle, Outbox, OutboxRegion, Packing, Random};
use crate::error::ensure;
use crate::gpu::{Gpu, GpuType, Shader, Source, library};
use crate::{Result, gpu_struct};

gpu_struct! {
    pub(super) struct KernelContext {
        pub regions: [OutboxRegion; MOST_CHANNELS],
        pub random_key: UVec2,
        pub step_number: u32,
        pub is_in_grid: u32,
    }
}

/// Everything in a kernel's shader but its entry point.
pub(super) struct Composition {
    pub shader: Shader,
    pub channels: Vec<Channel>,
    /// The names that the user's WGSL has in it.
    words: HashSet<String>,
}

impl Composition {
    pub fn new(gpu: &Gpu, parts: &mut Parts, spec: &Spec) -> Result<Self> {
        let shader = Shader::new(spec.source.label())
            .source(spec.source.clone())
            .import(spec.imports.clone());
        let mut this = Self { words: shader.user_words(), shader, channels: Vec::new() };
        this.shader = this.shader.params(spec.params);
        this.import(parts.pools[spec.pool].raw.shelf.wgsl("own"));
        this.import(
            Random::wgsl().declare::<KernelContext>().source(library!("world/entity.wgsl")),
        );

        this.add_births(gpu, parts, spec.pool, "spawn", 0)?;
        for (channel, (name, pool)) in (1..).zip(&spec.pools) {
            this.add_births(gpu, parts, *pool, &format!("{name}_spawn"), channel)?;
            this.add_lookups(gpu, parts, *pool, name)?;
        }
        for (name, grid) in &spec.grids {
            let grid = &parts.grids[*grid];
            let entities = library!("world/grid.wgsl")
                .replacing("POOL", &record_name(grid.pool))
                .instance(name);
            this.import(grid.raw.wgsl(name).source(entities));
        }
        for (name, colliders) in &spec.colliders {
            let owners = library!("world/collision/owners.wgsl").instance(name);
            this.import(parts.colliders[*colliders].raw.wgsl(name).source(owners));
        }
        for (name, contacts) in &spec.contacts {
            parts.ends_in(*contacts, spec.pool)?;
            this.import(
                Shader::new("contacts")
                    .declare::<Touch>()
                    .source(library!("world/collision/touches.wgsl").instance(name)),
            );
        }
        for (name, board) in &spec.boards {
            this.import(parts.boards[*board].raw().wgsl(name)?);
        }
        for (name, queue) in &spec.queues {
            let shelf = &parts.queues[*queue].shelf;
            this.import(Outbox::wgsl(name, &shelf.packing));
            if this.mentions(&format!("{name}_emit")) {
                let channel =
                    Channel::Events { queue: *queue, outbox: Outbox::new(gpu, shelf, false)? };
                this.add(channel, library!("world/channels/emit.wgsl"), name);
            }
        }
        let channels = this.channels.len();
        ensure!(
            channels <= MOST_CHANNELS,
            "a kernel can use {MOST_CHANNELS} queues, pools and fields of pools, not {channels}"
        );

        let is_outbox = |index: &usize| {
            matches!(this.channels[*index], Channel::Births { .. } | Channel::Events { .. })
        };
        let open = |index| format!("outbox_open(kernel_context.regions[{index}], my_index); ");
        let opens: String = (0..channels).filter(is_outbox).map(open).collect();
        this.shader = this.shader.generated(format!("fn open_outboxes() {{ {opens}}}"));
        Ok(this)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.words.contains(name)
    }

    fn import(&mut self, shader: Shader) {
        self.shader = self.shader.clone().import(shader);
    }

    fn add(&mut self, channel: Channel, source: Source, name: &str) {
        let source = source.replacing("REGION", &self.channels.len().to_string()).instance(name);
        self.import(Shader::new("channel").source(source));
        self.channels.push(channel);
    }

    fn add_births(
        &mut self,
        gpu: &Gpu,
        parts: &Parts,
        pool: usize,
        function: &str,
        channel: u32,
    ) -> Result<()> {
        let (record, shelf) = (record_name(pool), &parts.pools[pool].raw.shelf);
        self.import(Outbox::wgsl(&record, &shelf.packing));
        if self.mentions(function) {
            let source = (library!("world/channels/spawn.wgsl").replacing("POOL", &record))
                .replacing("CHANNEL", &format!("{channel}u"))
                .replacing("FUNCTION", "THIS");
            self.add(
                Channel::Births { pool, outbox: Outbox::new(gpu, shelf, true)? },
                source,
                function,
            );
        }
        Ok(())
    }

    fn add_lookups(&mut self, gpu: &Gpu, parts: &Parts, pool: usize, name: &str) -> Result<()> {
        let shelf = &parts.pools[pool].raw.shelf;
        let (prefix, spawn) = (format!("{name}_"), format!("{name}_spawn"));
        if !self.words.iter().any(|word| word.starts_with(&prefix) && *word != spawn) {
            return Ok(());
        }
        self.import(Directory::wgsl(name, &shelf.packing));
        let directory = Directory::new(gpu, &shelf.packing)?;
        self.add(
            Channel::Directory { pool, name: name.to_owned(), directory },
            library!("world/channels/look.wgsl"),
            name,
        );

        let ledger = |entry, word| Channel::ledger(gpu, (pool, shelf), entry, word);
        if self.mentions(&format!("{name}_despawn"))
            || self.mentions(&format!("{name}_set_enabled"))
        {
            self.add(
                ledger(Entry::Flags, Packing::ID_WORD)?,
                library!("world/channels/flag.wgsl"),
                name,
            );
        }
        for (field, layout) in shelf.packing.fields() {
            let word = shelf.packing.field(field, layout)?.start;
            let (add, claim) = (format!("{name}_add_{field}"), format!("{name}_claim_{field}"));
            for (function, suits, kind) in [
                (&add, [i32::LAYOUT, u32::LAYOUT].contains(&layout), "an integer"),
                (&claim, layout == Handle::LAYOUT, "a Handle"),
            ] {
                ensure!(
                    suits || !self.mentions(function),
                    "`{function}` needs `{field}` to be {kind}, not {}",
                    layout.name()
                );
            }
            if self.mentions(&add) {
                let source =
                    library!("world/channels/add.wgsl").replacing("NUMBER", &layout.name());
                self.add(ledger(Entry::Sum, word)?, source.replacing("FUNCTION", &add), name);
            }
            if self.mentions(&claim) {
                let source = library!("world/channels/claim.wgsl")
                    .replacing("CLAIMANTS", &self.claimants().to_string());
                self.add(ledger(Entry::Claim, word)?, source.replacing("FUNCTION", &claim), name);
            }
        }
        Ok(())
    }

    fn claimants(&mut self) -> usize {
        self.channels
            .iter()
            .position(|channel| matches!(channel, Channel::Claimants))
            .unwrap_or_else(|| {
                self.channels.push(Channel::Claimants);
                self.channels.len() - 1
            })
    }
}
