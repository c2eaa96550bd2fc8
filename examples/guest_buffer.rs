//! teem over a vertex buffer that an application already has, on that application's device: each
//! vertex learns how many others are near it.
//!
//!     cargo run --release --example guest_buffer

use teem::glam::Vec3;
use teem::gpu::{Bindings, Buffer, Column, Gpu, Recorder, Shader, Source};
use teem::spatial::{Grid, GridDesc, Interaction};
use teem::wgpu::{self, BufferUsages, util::DeviceExt};

/// A vertex is seven floats: two texture coordinates, a position, a spare, and its crowding.
const STRIDE: u32 = 28;
const POSITION_OFFSET: u32 = 8;
const SIDE: u32 = 40;

const CROWDING: &str = "
var<storage, read_write> vertices: array<f32>;
alias Sum = f32;
fn begin(slot: u32, me: Point3) -> Sum { return 0.0; }
fn pair(sum: ptr<function, Sum>, me: Point3, other: Point3, link: Link) { *sum += 1.0; }
fn finish(slot: u32, me: Point3, sum: Sum) { vertices[7u * me.index + 6u] = sum; }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The application's own device and buffer.
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let count = SIDE.pow(3);
    let lattice: Vec<_> = (0..count)
        .map(|index| {
            [0, 0, index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE, 0, 0]
                .map(|number| number as f32)
        })
        .collect();
    let vertices = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some("the application's vertices"),
        contents: bytemuck::cast_slice(&lattice),
        usage: BufferUsages::VERTEX | BufferUsages::STORAGE | BufferUsages::COPY_SRC,
    });

    // Once: teem learns where the positions are.
    let gpu = Gpu::from_wgpu(&device, &queue);
    let floats = Buffer::<f32>::from_wgpu(&vertices);
    let positions = Column::<Vec3>::new(&floats, STRIDE, POSITION_OFFSET, count)?;
    let mut grid = Grid::new(&gpu, &GridDesc { radius: 1.2, ..Default::default() })?;
    let mut crowding = Interaction::new(
        &gpu,
        &grid,
        Shader::new("crowding").source(Source::new("crowding.wgsl", CROWDING)),
    )?;

    // Each frame: teem records, and the application submits and polls.
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut recorder = Recorder::new(&gpu, &mut encoder);
    grid.build(&mut recorder, &positions)?;
    crowding.record(&mut recorder, &grid, &Bindings::new().buffer("vertices", &floats))?;
    let mut readback = recorder.read(&floats, 0..floats.len())?;
    drop(recorder);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;

    let floats = readback.try_take()?.ok_or("the device has finished, so they have arrived")?;
    let inner = floats.chunks(7).filter(|vertex| vertex[6] == 6.0).count();
    println!("{inner} of {count} vertices have six neighbours");
    assert_eq!(inner as u32, (SIDE - 2).pow(3));
    Ok(())
}
