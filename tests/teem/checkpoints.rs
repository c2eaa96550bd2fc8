//! Saving, and going on as if nothing had happened.

use std::path::Path;

use teem::entities::{Entity, Event, Overflow, PoolDesc};
use teem::formats::read_checkpoint;
use teem::glam::{UVec2, Vec2};
use teem::gpu::Gpu;
use teem::lattice::{Board, BoardDesc, Edges, Stencil};
use teem::sims::{MODELS, Model, Setting, Setup, Simulation};
use teem::spatial::{ColliderDesc, GridDesc};
use teem::world::{Checkpoint, ContactEvent, World};
use teem::{Error, Result};

use crate::common::{fails, gpu, new_gpu, tunings, wgsl};

teem::gpu_struct! {
    #[derive(Default)]
    struct Ant { position: Vec2, order: u32 }
    struct Crumb { position: Vec2 }
}

const WALK: &str = "
    alias Sum = u32;
    fn begin(me: Ant) -> Sum { return me.order; }
    fn pair(sum: ptr<function, Sum>, me: Ant, other: Ant, link: Link) { *sum = *sum * 31u + other.order; }
    fn finish(me: ptr<function, Ant>, sum: Sum) {
        let reach = select(0.1, 8.0, step_number() == 1u);
        *me = Ant(me.position + reach * (vec2(random(0u), random(1u)) - 0.5), sum + my_handle().id + trail_get(vec2i(me.position)));
        trail_deposit(vec2i(me.position), 1u);
        if random(3u) < 0.002 { disable(); }
    }";

type Everything = (Vec<Entity<Ant>>, Vec<Entity<Crumb>>, Vec<u32>, Vec<Event<ContactEvent>>);

/// Steps a world that has some of everything, from its start or from `saved`, and never drains it
/// until it has been saved.
fn colony(gpu: &Gpu, saved: Option<&Checkpoint>, steps: u64) -> Result<(Checkpoint, Everything)> {
    let mut world = World::new(gpu, if saved.is_some() { 99 } else { 5 });
    let (ants, crumbs) = (
        world.pool::<Ant>(PoolDesc::default())?,
        world.pool::<Crumb>(PoolDesc { capacity: 1, ..Default::default() })?,
    );
    let near = world.grid(ants, "position", GridDesc { skin: 0.5, ..Default::default() })?;
    let trail = Board::<u32>::new(gpu, &BoardDesc { size: UVec2::new(5, 3), edges: Edges::Torus })?;
    let fade = Stencil::<u32>::new(
        gpu,
        &trail,
        wgsl("fn next(me: u32) -> u32 { return neighbor(1, 0) / 2u + random_bits(0u) % 2u; }"),
    )?;
    let trail = world.add_board(trail);
    let circles = world.colliders::<_, ()>(
        ants,
        wgsl("fn collider(me: Ant) -> Collider { return circle(me.position, 0.2); }"),
        ColliderDesc { dimensions: 2, ..Default::default() },
    )?;
    let contacts = world.contacts(circles, 64)?;
    let bumps = world.contact_events(contacts, 64, false)?;
    let walk =
        world.kernel(ants, wgsl(WALK)).interact("near", near).board("trail", trail).build()?;
    let litter = wgsl(
        "fn update(me: ptr<function, Ant>) { if random(0u) < 0.02 { crumbs_spawn(Crumb(me.position)); } }",
    );
    let litter = world.kernel(ants, litter).pool("crumbs", crumbs).build()?;
    let rot = world
        .kernel(
            crumbs,
            wgsl("fn update(me: ptr<function, Crumb>) { if random(0u) < 0.1 { despawn(); } }"),
        )
        .build()?;
    world.spawn_copies(ants, Ant::default(), 60)?;
    saved.map_or(Ok(()), |saved| world.restore_blocking(saved))?;

    world.run_blocking(steps, |step| {
        step.build(near)
            .and(step.run(walk, &()))
            .and(step.run(litter, &()))
            .and(step.run(rot, &()))
            .and(step.apply(&fade, trail, &()))?;
        if step.number() > 1 {
            step.build_colliders(circles, &()).and(step.collide(contacts))
        } else {
            Ok(())
        }
    })?;
    let mut checkpoint = Checkpoint::default();
    world.save_blocking(&mut checkpoint)?;
    // Its handle shows that the host's numbering goes on too.
    world.spawn(ants, Ant::default())?;
    Ok((
        checkpoint,
        (
            world.read_blocking(ants)?,
            world.read_blocking(crumbs)?,
            world.board(trail)?.read_blocking(gpu)?,
            world.drain(bumps)?,
        ),
    ))
}

fn bytes_of(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    checkpoint.write(&mut bytes).map(|()| bytes).unwrap()
}

#[test]
fn a_users_world_goes_on_bit_for_bit_on_another_device() {
    let ((_, whole), other) = (colony(gpu(), None, 30).unwrap(), new_gpu());
    assert!(whole.1.len() > 3 && whole.3.len() > 30 && whole.0.iter().any(|ant| !ant.enabled));
    for split in [0, 2, 11, 12, 30] {
        let saved = Checkpoint::parse(&bytes_of(&colony(gpu(), None, split).unwrap().0)).unwrap();
        assert!(colony(&other, Some(&saved), 30 - split).unwrap().1 == whole, "split at {split}");
    }
    // Nothing in it depends on where the adapter keeps a grid's records.
    let [plain, tuned] = tunings().map(|gpu| colony(&gpu, None, 3).unwrap().0);
    assert!(plain == tuned);
}

#[test]
fn a_world_of_another_shape_refuses_a_checkpoint_and_stays_as_it_was() {
    let (mut saved, mut world) = (Checkpoint::default(), World::new(gpu(), 0));
    let ants = world.pool(PoolDesc::default()).unwrap();
    world.spawn_copies(ants, Ant::default(), 9).and(world.save_blocking(&mut saved)).unwrap();
    fails(World::new(gpu(), 0).restore_blocking(&saved), &["number of pools is 1", "has 0"]);

    let mut small = World::new(gpu(), 0);
    small.pool::<Ant>(PoolDesc { capacity: 8, overflow: Overflow::Refuse }).unwrap();
    fails(small.restore_blocking(&saved), &["9 `Ant`", "fixed at 8"]);

    let mut other = World::new(gpu(), 0);
    let crumbs = other.pool(PoolDesc::default()).unwrap();
    other.spawn(crumbs, Crumb { position: Vec2::ONE }).unwrap();
    fails(other.restore_blocking(&saved), &[".order:u32", "`Crumb`"]);
    assert_eq!(other.read_blocking(crumbs).unwrap()[0].value.position, Vec2::ONE);
}

fn resume(model: &Model, backend: Option<&Gpu>, checkpoint: &Checkpoint) -> Box<dyn Simulation> {
    model.resume_blocking(backend, model.setup_of(checkpoint).unwrap(), Some(checkpoint)).unwrap()
}

fn hash_after(simulation: &mut dyn Simulation, steps: u64) -> u64 {
    simulation.run_blocking(steps).and_then(|()| simulation.state_blocking()).unwrap().hash()
}

#[test]
fn either_back_end_takes_up_the_others_checkpoint() {
    for (model, [from, to]) in MODELS.iter().flat_map(|model| {
        [[Some(gpu()), None], [None, Some(gpu())]].map(|backends| (model, backends))
    }) {
        let setup = Setup { seed: 7, ..Setup::of_about(model, 900) };
        let mut first = (model.start)(from, setup.clone()).unwrap();
        let changed = first
            .parameters()
            .into_iter()
            .rfind(|parameter| parameter.value == "0.5" || parameter.value == "3");
        changed.iter().for_each(|parameter| first.set(&parameter.name, "1").unwrap());
        let hash = hash_after(&mut *first, 55);
        let checkpoint = model.checkpoint_blocking(&mut *first, &setup).unwrap();

        let (mut same, mut other) =
            (resume(model, from, &checkpoint), resume(model, to, &checkpoint));
        assert_eq!((other.steps(), other.parameters()), (55, first.parameters()), "{}", model.name);
        // Particles are worked out afresh, by each back end with its own rounding.
        assert!(model.name == "particles" || hash_after(&mut *other, 0) == hash, "{}", model.name);
        for ((name, ours), (_, theirs)) in
            first.measures_blocking().unwrap().into_iter().zip(other.measures_blocking().unwrap())
        {
            assert!((ours - theirs).abs() < 1e-5, "{} has {name} {ours} and {theirs}", model.name);
        }
        let later = hash_after(&mut *first, 20);
        assert_eq!(hash_after(&mut *same, 20), later, "{}", model.name);
        assert!(
            hash_after(&mut *other, 20) == later || !["life", "wave", "hit"].contains(&model.name),
            "{}",
            model.name
        );
    }
}

#[test]
fn a_run_goes_on_from_its_checkpoint_after_the_device_is_lost() {
    let (model, doomed) = (Model::named("boids").unwrap(), new_gpu());
    let setup =
        Setup { count: Some(500), settings: vec![Setting::new("skin", 1)], ..Default::default() };
    let mut flock = (model.start)(Some(&doomed), setup.clone()).unwrap();
    let checkpoint = flock
        .run_blocking(7)
        .and_then(|()| model.checkpoint_blocking(&mut *flock, &setup))
        .unwrap();
    let expected = hash_after(&mut *flock, 20);
    doomed.device().destroy();
    assert!(matches!(flock.run_blocking(1), Err(Error::Device(_))));
    assert!(matches!(model.checkpoint_blocking(&mut *flock, &setup), Err(Error::Device(_))));
    assert_eq!(hash_after(&mut *resume(model, Some(gpu()), &checkpoint), 20), expected);
}

#[test]
fn a_truncated_altered_or_newer_checkpoint_is_refused_by_name() {
    let mut checkpoint = Checkpoint::default();
    checkpoint.put("numbers", &[1u32, 2, 3]);
    let bytes = bytes_of(&checkpoint);
    (0..bytes.len()).for_each(|length| fails(Checkpoint::parse(&bytes[..length]), &["truncated"]));
    for place in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[place] ^= 0x80;
        let word = match place {
            0..8 => "not a teem checkpoint",
            8..12 => "newer",
            12..20 => "truncated",
            _ => "altered",
        };
        fails(Checkpoint::parse(&altered), &[word]);
    }
    fails(Checkpoint::parse(&[&bytes[..], b"more"].concat()), &["altered"]);
    fails(Model::named("life").unwrap().setup_of(&checkpoint), &["own world", "life"]);
}

/// These files are never written again: every later release must open them.
#[test]
fn checkpoints_of_version_1_open_whole() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1"));
    for model in ["life", "wave", "boids", "hit", "particles", "barrage"]
        .map(|name| Model::named(name).unwrap())
    {
        let checkpoint = read_checkpoint(&folder.join(model.name).with_extension("ckpt")).unwrap();
        let table = std::fs::read_to_string(folder.join("hashes.txt")).unwrap();
        let expected = table.lines().find_map(|line| line.strip_prefix(model.name)).unwrap().trim();
        for backend in
            [None, Some(gpu())].into_iter().take(if model.name == "particles" { 1 } else { 2 })
        {
            let mut simulation = resume(model, backend, &checkpoint);
            assert_eq!(
                (simulation.steps(), &*format!("{:016x}", hash_after(&mut *simulation, 0))),
                (60, expected),
                "{}",
                model.name
            );
            simulation.run_blocking(3).unwrap();
        }
    }
    let saved = read_checkpoint(&folder.join("colony.ckpt")).unwrap();
    assert!(colony(gpu(), Some(&saved), 0).unwrap().0 == saved);
}
