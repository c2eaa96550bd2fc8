//! Links against a plain model of them.

use std::collections::BTreeMap;

use teem::Error;
use teem::entities::{Entity, Handle};
use teem::glam::Vec2;
use teem::gpu::Gpu;
use teem::spatial::GridDesc;
use teem::world::{Checkpoint, EntityKernel, Pool, PoolGrid, Step, World};

use crate::common::{fails, gpu, random_point, same, tunings, wgsl};

teem::gpu_struct! {
    struct Person { position: Vec2, mood: u32, friends: u32 }
    struct Tie { a: Handle, b: Handle, weight: u32 }
}

/// Whatever it does follows from sums, so the order of a person's ties does not matter.
const GOSSIP: &str = "fn update(me: ptr<function, Person>) {
    var mood = 5u * me.mood + 1u;
    for (var i = 0u; i < ties_count(); i++) {
        let tie = ties_at(i);
        let other = ties_other(i);
        mood += tie.weight * other.mood + ties_other_handle(i).id;
        let fate = (me.mood + 7u * other.mood + tie.weight) >> 3u;
        if fate % 11u == 0u { ties_break(i); }
        if fate % 7u == 0u { ties_make(Tie(ties_other_handle(i), my_handle(), fate)); }
    }
    if (me.mood >> 5u) % 40u == 0u { despawn(); }
    *me = Person(vec2(f32(mood % 61u), f32(mood % 53u)), mood, ties_count());
}";
/// Its change to an end must not be stored.
const AGE: &str =
    "fn update(me: ptr<function, Tie>) { me.weight += people_get(me.b).mood; me.a = me.b; }";

struct Town {
    world: World,
    people: Pool<Person>,
    ties: Pool<Tie>,
    near: PoolGrid<Person>,
    kernels: [EntityKernel; 2],
}

impl Town {
    fn new(gpu: &Gpu) -> Self {
        let mut world = World::new(gpu, 3);
        let people = world.pool(Default::default()).unwrap();
        let ties = world.links(people, people).unwrap();
        let near = world.grid(people, "position", GridDesc::default()).unwrap();
        let gossip = world.kernel(people, wgsl(GOSSIP)).links("ties", ties).build().unwrap();
        let age = world.kernel(ties, wgsl(AGE)).pool("people", people).build().unwrap();
        Self { world, people, ties, near, kernels: [gossip, age] }
    }

    fn stepper(&self, sorts: bool) -> impl Fn(&mut Step) -> teem::Result<()> + use<> {
        let (near, [gossip, age]) = (self.near, self.kernels);
        move |step| {
            if sorts {
                step.build(near)?;
            }
            step.run(age, &()).and_then(|()| step.run(gossip, &()))
        }
    }

    fn read(&mut self) -> (Vec<Entity<Person>>, Vec<Entity<Tie>>) {
        (
            self.world.read_blocking(self.people).unwrap(),
            self.world.read_blocking(self.ties).unwrap(),
        )
    }
}

fn model_step(people: &mut BTreeMap<Handle, Person>, ties: &mut Vec<Tie>) {
    ties.iter_mut().for_each(|tie| tie.weight = tie.weight.wrapping_add(people[&tie.b].mood));
    let (before, mut next) = (people.clone(), Vec::new());
    people
        .values_mut()
        .for_each(|it| (it.mood, it.friends) = (it.mood.wrapping_mul(5).wrapping_add(1), 0));
    for tie in ties.iter() {
        let mut is_broken = false;
        for (me, other) in [(tie.a, tie.b), (tie.b, tie.a)] {
            let (it, mood) = (people.get_mut(&me).unwrap(), before[&other].mood);
            it.mood = it.mood.wrapping_add(tie.weight.wrapping_mul(mood)).wrapping_add(other.id);
            it.friends += 1;
            let fate =
                before[&me].mood.wrapping_add(mood.wrapping_mul(7)).wrapping_add(tie.weight) >> 3;
            is_broken |= fate % 11 == 0;
            next.extend((fate % 7 == 0).then_some(Tie { a: other, b: me, weight: fate }));
        }
        next.extend((!is_broken).then_some(*tie));
    }
    people.retain(|handle, _| !(before[handle].mood >> 5).is_multiple_of(40));
    next.retain(|tie| people.contains_key(&tie.a) && people.contains_key(&tie.b));
    *ties = next;
}

#[test]
fn links_are_made_walked_broken_and_lost_as_a_model_says() {
    for (gpu, count) in tunings().iter().zip([700, 12]).chain([(gpu(), 400)]) {
        let (mut town, mut random) = (Town::new(gpu), fastrand::Rng::with_seed(count));
        let (mut people, mut ties) = (BTreeMap::new(), Vec::new());
        for round in 0..10 {
            for _ in 0..if round % 4 == 0 { count } else { 0 } {
                let position = random_point(&mut random, 30.0).truncate();
                let person = Person { position, mood: random.u32(..), friends: 0 };
                people.insert(town.world.spawn(town.people, person).unwrap(), person);
            }
            let handles = Vec::from_iter(people.keys().copied());
            // One is a hub, and some are tied to themselves or twice to another.
            for _ in 0..if round % 2 == 0 { 2 * count } else { 0 } {
                let [a, b] = [0; 2].map(|_| {
                    handles[random.usize(..handles.len()) * usize::from(random.u8(..8) > 0)]
                });
                ties.push(Tie { a, b, weight: random.u32(..) });
                town.world.spawn(town.ties, ties[ties.len() - 1]).unwrap();
            }
            if round % 3 == 0 {
                let gone = handles[random.usize(..handles.len())];
                town.world.despawn(town.people, gone).unwrap();
                people.remove(&gone);
                ties.retain(|tie| tie.a != gone && tie.b != gone);
            }

            let step = town.stepper(random.bool());
            town.world
                .step(&mut gpu.device().create_command_encoder(&Default::default()), &step)
                .unwrap();
            match round % 2 {
                0 => town.world.run_blocking(1, &step).unwrap(),
                _ => {
                    gpu.run_blocking(|recorder| town.world.step(recorder.encoder(), &step)).unwrap()
                }
            }
            model_step(&mut people, &mut ties);

            let (found_people, found_ties) = town.read();
            let facts = |handle: Handle, it: &Person| (handle, it.mood, it.friends);
            let found = Vec::from_iter(found_people.iter().map(|it| facts(it.handle, &it.value)));
            same(
                (count, round),
                &found,
                &Vec::from_iter(people.iter().map(|(handle, it)| facts(*handle, it))),
            );
            let sorted = |mut ties: Vec<Tie>| {
                ties.sort_by_key(|tie| (tie.a, tie.b, tie.weight));
                ties
            };
            same(
                (count, round),
                &sorted(found_ties.iter().map(|it| it.value).collect()),
                &sorted(ties.clone()),
            );
        }
        assert!(ties.len() as u64 > count);

        let (mut checkpoint, mut resumed) = (Checkpoint::default(), Town::new(gpu));
        town.world
            .save_blocking(&mut checkpoint)
            .and(resumed.world.restore_blocking(&checkpoint))
            .unwrap();
        for town in [&mut town, &mut resumed] {
            town.world.run_blocking(3, town.stepper(true)).unwrap();
        }
        assert!(town.read() == resumed.read());
    }
}

#[test]
fn links_between_two_pools_are_walked_from_both() {
    let mut world = World::new(gpu(), 0);
    let (hens, foxes) = (
        world.pool::<u32>(Default::default()).unwrap(),
        world.pool::<f32>(Default::default()).unwrap(),
    );
    let ties = world.links::<Tie>(hens, foxes).unwrap();
    let (hen, fox) = (
        world.spawn_batch(hens, &[1, 2, 3]).unwrap(),
        world.spawn_batch(foxes, &[10.0, 20.0]).unwrap(),
    );
    let tie = |(a, b)| Tie { a: hen.get(a), b: fox.get(b), weight: 0 };
    world.spawn_batch(ties, &[(0, 0), (0, 1), (2, 1)].map(tie)).unwrap();
    let sum = |kind| {
        wgsl(&format!(
            "fn update(me: ptr<function, {kind}>) {{ for (var i = 0u; i < ties_count(); i++) {{ *me += {kind}(ties_other(i)); }} }}"
        ))
    };
    let first = world.kernel(hens, sum("u32")).links("ties", ties).build().unwrap();
    let second = world.kernel(foxes, sum("f32")).links("ties", ties).build().unwrap();
    world.run_blocking(1, |step| step.run(first, &()).and(step.run(second, &()))).unwrap();
    assert_eq!(
        Vec::from_iter(world.read_blocking(hens).unwrap().iter().map(|it| it.value)),
        [31, 2, 23]
    );
    assert_eq!(
        Vec::from_iter(world.read_blocking(foxes).unwrap().iter().map(|it| it.value)),
        [41.0, 74.0]
    );

    world.despawn_ids(foxes, 1..2).unwrap();
    assert_eq!(world.read_blocking(ties).unwrap().len(), 1);
    fails(world.kernel(hens, sum("u32")).links("ties", foxes).build(), &["`ties`", "World::links"]);
    fails(world.links::<Person>(hens, hens), &["`Person` has no field `a: Handle`"]);
}

#[test]
fn the_hosts_link_to_a_dead_entity_is_an_error() {
    let Town { mut world, people, ties, .. } = Town::new(gpu());
    let handles = world
        .spawn_copies(people, Person { position: Vec2::ZERO, mood: 0, friends: 0 }, 3)
        .unwrap();
    let tie = |a, b| Tie { a: handles.get(a), b: handles.get(b), weight: 0 };
    world.despawn(people, handles.get(2)).unwrap();
    for dead in [tie(0, 2), tie(9, 0)] {
        assert!(matches!(world.spawn(ties, dead), Err(Error::DeadLink { count: 1, .. })));
    }
    world.run_blocking(1, |_| Ok(())).unwrap();

    world.spawn_batch(ties, &[tie(0, 1), tie(2, 1), tie(1, 0)]).unwrap();
    assert!(matches!(
        world.run_blocking(1, |_| Ok(())),
        Err(Error::DeadLink { count: 1, id: 1, .. })
    ));
    world.run_blocking(1, |_| Ok(())).unwrap();
    assert_eq!(world.read_blocking(ties).unwrap().len(), 2);
}
