//! A pool's colliders, and their contacts as kernels meet them.

use super::contact_events::{ContactEvent, ContactLog};
use super::names::Name;
use super::state::Parts;
use super::{Events, Pool, PoolColliders, PoolContacts, Step, World};
use crate::entities::{Handle, Headroom, Packing};
use crate::error::ensure;
use crate::glam::{DVec3, Vec3};
use crate::gpu::{
    Bindings, Buffer, Count, Gpu, GpuCount, Kernel, Params, Recorder, Shader, Source, library,
};
use crate::lazy::made;
use crate::parallel::SortPasses;
use crate::spatial::{Collider, ColliderDesc, Colliders, Contact, Contacts};
use crate::{Result, gpu_struct};

gpu_struct! {
    /// A contact as one of its two entities sees it.
    pub(super) struct Touch { normal: Vec3, depth: f32, other: Handle, time: f32 }
}

pub(super) struct CollidersPart {
    pub raw: Colliders,
    pub pool: usize,
    /// The pool's order when they were built, if that was in this step.
    pub built_in_order: Option<u64>,
    pub period: DVec3,
    /// The user's, and the same with its file as that was last tried.
    pub wgsl: Shader,
    pub last_tried: Shader,
    describe: Kernel,
    buffer: Buffer<Collider>,
}

impl CollidersPart {
    /// If `wgsl` is wrong, nothing changes.
    pub fn compile(&mut self, gpu: &Gpu, wgsl: Shader, packing: &Packing) -> Result<()> {
        (self.describe, self.wgsl) = (describe_kernel(gpu, wgsl.clone(), packing)?, wgsl);
        Ok(())
    }
}

fn describe_kernel(gpu: &Gpu, wgsl: Shader, packing: &Packing) -> Result<Kernel> {
    (wgsl.import(Collider::wgsl()).import(packing.wgsl("shelf")))
        .source(library!("world/collision/describe.wgsl"))
        .kernel(gpu, "describe_colliders")
}

pub(super) struct ContactsPart {
    pub raw: Contacts,
    sets: (usize, Option<usize>),
    /// The order of each set's pool when the contacts were found, if that was in this step.
    pub found_in_order: Option<[u64; 2]>,
    /// Each set's contacts by entity. If both sets are of one pool, the first serves both.
    by_entity: [Option<Touches>; 2],
    pub log: Option<ContactLog>,
}

/// The contacts of each entity of one pool.
struct Touches {
    count_ends: Kernel,
    ends: GpuCount,
    sort: SortPasses,
    touches: Buffer<Touch>,
    is_current: bool,
}

impl World {
    /// Gives each enabled entity of `pool` a collider. `source` defines
    /// `fn collider(me: T) -> Collider`, with [`Collider::wgsl`] to help, and `params` unless `P`
    /// is `()`.
    pub fn colliders<T, P: Params>(
        &mut self,
        pool: Pool<T>,
        source: Source,
        desc: ColliderDesc,
    ) -> Result<PoolColliders<P>> {
        let pool = pool.0.index_in(self.id)?;
        let wgsl = Shader::new(source.label()).source(source).params(P::PARAMS);
        let part = CollidersPart {
            raw: Colliders::new(&self.gpu, &desc)?,
            pool,
            built_in_order: None,
            period: desc.period,
            describe: describe_kernel(&self.gpu, wgsl.clone(), self.parts.packing(pool))?,
            last_tried: wgsl.clone(),
            wgsl,
            buffer: Buffer::new(&self.gpu, "colliders", 0)?,
        };
        self.parts.colliders.push(part);
        Ok(PoolColliders::new(self.id, self.parts.colliders.len() - 1))
    }

    /// Adds the contacts within one set, with `capacity` as a hint of how many there will be.
    pub fn contacts<P>(
        &mut self,
        colliders: PoolColliders<P>,
        capacity: u32,
    ) -> Result<PoolContacts> {
        self.add_contacts(colliders.0, None, capacity)
    }

    /// Adds the contacts between two sets.
    pub fn contacts_between<P, Q>(
        &mut self,
        first: PoolColliders<P>,
        second: PoolColliders<Q>,
        capacity: u32,
    ) -> Result<PoolContacts> {
        ensure!(first.0 != second.0, "the contacts within one set come from `World::contacts`");
        self.add_contacts(first.0, Some(second.0), capacity)
    }

    fn add_contacts(
        &mut self,
        first: Name,
        second: Option<Name>,
        capacity: u32,
    ) -> Result<PoolContacts> {
        let sets =
            (first.index_in(self.id)?, second.map(|second| second.index_in(self.id)).transpose()?);
        let colliders = &self.parts.colliders;
        let raw = Contacts::new(
            &self.gpu,
            &colliders[sets.0].raw,
            sets.1.map(|second| &colliders[second].raw),
            capacity,
        )?;
        self.parts.contacts.push(ContactsPart {
            raw,
            sets,
            found_in_order: None,
            by_entity: [None, None],
            log: None,
        });
        Ok(PoolContacts::new(self.id, self.parts.contacts.len() - 1))
    }

    /// A set of colliders as it was last built, and of each search that it is in, the contacts and
    /// which of their two ends it is.
    pub(crate) fn collider_set<P>(
        &self,
        colliders: PoolColliders<P>,
    ) -> Result<(&Colliders, impl Iterator<Item = (&Contacts, [bool; 2])>)> {
        let index = colliders.0.index_in(self.id)?;
        let searches = self.parts.contacts.iter().map(move |part| {
            (&part.raw, [part.sets.0, part.sets.1.unwrap_or(part.sets.0)].map(|set| set == index))
        });
        Ok((&self.parts.colliders[index].raw, searches.filter(|(_, ends)| ends.contains(&true))))
    }

    /// Sends the host an event when a contact begins and when it ends, and with `ongoing` at each
    /// search between. The source is the entity of the first set, or within one set the one with
    /// the lower id. A contact also ends when either entity dies or is disabled.
    pub fn contact_events(
        &mut self,
        contacts: PoolContacts,
        capacity: u32,
        ongoing: bool,
    ) -> Result<Events<ContactEvent>> {
        let index = contacts.0.index_in(self.id)?;
        ensure!(
            self.parts.contacts[index].log.is_none(),
            "these contacts have their events already"
        );
        let events = self.events(capacity)?;
        let part = &mut self.parts.contacts[index];
        let queue = (events.0.index, &self.parts.events);
        part.log = Some(ContactLog::new(&self.gpu, queue, part.sets.1.is_none(), ongoing)?);
        Ok(events)
    }
}

impl Step<'_, '_> {
    /// Takes each entity's collider as it is now, and sorts them, for contacts and for queries.
    pub fn build_colliders<P: Params>(
        &mut self,
        colliders: PoolColliders<P>,
        params: &P,
    ) -> Result<()> {
        let (index, parts) = (colliders.0.index_in(self.world.id)?, &mut self.world.parts);
        parts.bring_home(self.recorder, parts.colliders[index].pool)?;
        let part = &mut parts.colliders[index];
        let pool = &parts.pools[part.pool];
        let count = pool.raw.count();
        part.buffer.reserve(&self.world.gpu, "colliders", count.max())?;
        let bindings = pool
            .raw
            .shelf
            .bindings()
            .count("entity_count", &count)
            .buffer("entity_colliders", &part.buffer);
        self.recorder.dispatch(&part.describe, &count, &params.bind(bindings))?;
        part.built_in_order = Some(pool.order);
        part.raw.build(self.recorder, &part.buffer, count)
    }

    /// Finds the contacts of colliders that this step has built, and sends their events.
    pub fn collide(&mut self, contacts: PoolContacts) -> Result<()> {
        let Parts { colliders, contacts: all, events, pools, .. } = &mut self.world.parts;
        let part = &mut all[contacts.0.index_in(self.world.id)?];
        let (first, second) =
            (&colliders[part.sets.0], part.sets.1.map(|second| &colliders[second]));
        part.found_in_order =
            first.built_in_order.zip(second.unwrap_or(first).built_in_order).map(Into::into);
        ensure!(part.found_in_order.is_some(), "contacts need colliders that this step has built");

        if self.savepoint.is_none() {
            let [a, b] = [first, second.unwrap_or(first)]
                .map(|set| u64::from(pools[set.pool].raw.count().max()));
            let all_pairs = if second.is_some() { a * b } else { a * a / 2 };
            let entities = pools[first.pool]
                .raw
                .expected()
                .max(pools[second.unwrap_or(first).pool].raw.expected());
            let room = Headroom::Promised(self.world.headroom).among(entities);
            part.raw.keep_room(&self.world.gpu, room.min(all_pairs))?;
        }
        part.raw.record(self.recorder, &first.raw, second.map(|second| &second.raw))?;
        part.by_entity.iter_mut().flatten().for_each(|touches| touches.is_current = false);
        part.log.as_mut().map_or(Ok(()), |log| log.record(self.recorder, &part.raw, events))
    }
}

impl Parts {
    /// Which ends of these contacts are entities of `pool`.
    pub fn ends_in(&self, contacts: usize, pool: usize) -> Result<[bool; 2]> {
        let (first, second) = self.contacts[contacts].sets;
        let ends = [first, second.unwrap_or(first)].map(|set| self.colliders[set].pool == pool);
        ensure!(ends.contains(&true), "the kernel's pool has no colliders in these contacts");
        Ok(ends)
    }

    /// Sorts contacts by the entities of `pool`, if that is not done yet, and binds them as `name`.
    pub fn bind_touches(
        &mut self,
        recorder: &mut Recorder,
        contacts: usize,
        pool: usize,
        name: &str,
    ) -> Result<Bindings> {
        let ends = self.ends_in(contacts, pool)?;
        let (part, pool) = (&mut self.contacts[contacts], &self.pools[pool]);
        let is_in_order =
            |orders: [u64; 2]| (0..2).all(|end| !ends[end] || orders[end] == pool.order);
        ensure!(
            part.found_in_order.is_some_and(is_in_order),
            "the contacts `{name}` must be found in this step, from colliders built after any grid of their pool"
        );
        let touches = made(&mut part.by_entity[usize::from(!ends[0])], || {
            Touches::new(recorder.gpu(), ends)
        })?;
        if !std::mem::replace(&mut touches.is_current, true) {
            touches.sort(recorder, &part.raw, &pool.raw.count())?;
        }
        Ok(Bindings::new()
            .buffer(format!("{name}_starts"), &touches.sort.starts)
            .buffer(format!("{name}_touches"), &touches.touches))
    }
}

impl Touches {
    fn new(gpu: &Gpu, ends: [bool; 2]) -> Result<Self> {
        let shader = Shader::new("touches")
            .import(GpuCount::wgsl())
            .declare::<Contact>()
            .declare::<Touch>()
            .constant("TAKES_A", ends[0])
            .constant("TAKES_B", ends[1]);
        Ok(Self {
            count_ends: shader
                .clone()
                .source(library!("world/collision/count_ends.wgsl"))
                .workgroup_size(1)
                .kernel(gpu, "count_ends")?,
            ends: GpuCount::new(gpu, 0)?,
            sort: SortPasses::new(gpu, shader.source(library!("world/collision/sort_ends.wgsl")))?,
            touches: Buffer::new(gpu, "contacts", 0)?,
            is_current: false,
        })
    }

    fn sort(
        &mut self,
        recorder: &mut Recorder,
        contacts: &Contacts,
        entities: &Count,
    ) -> Result<()> {
        let most = 2 * contacts.room();
        self.touches.reserve(recorder.gpu(), "ends of contacts", most)?;
        let bindings = Bindings::new()
            .buffer("contact_count", &contacts.count().buffer())
            .buffer("contacts", contacts.contacts())
            .buffer("ends", &self.ends.launch)
            .buffer("touches", &self.touches);
        recorder.dispatch(&self.count_ends, 1, &bindings)?;
        self.sort.record(recorder, &self.ends.up_to(most, 0), entities, u32::MAX, bindings)
    }
}
