//! `cargo bench --bench lampshade`: scan and sort beside lampshade's, on the same adapter and input.

use teem::gpu::{Buffer, Gpu};
use teem::parallel::reference;
use teem::workloads::{Effort, Workload, inputs, seconds_of};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ours = Gpu::new_blocking()?;
    // lampshade opens its own device, with whatever features make it fastest.
    let context = pollster::block_on(lampshade::Context::init())?;
    let theirs = Gpu::from_wgpu(&context.device, &context.queue);
    assert_eq!(theirs.info().name, ours.info().name);
    let (mut scanner, mut sorter) =
        (lampshade::Scanner::from_context(&context), lampshade::Sorter::from_context(&context));

    println!("on {}", ours.info().name);
    for name in ["scan", "sort"] {
        let workload = Workload::named(name)?;
        let (count, mut values) = (workload.count, inputs::words(workload.count));
        let (input, output) = (
            Buffer::from_slice(&theirs, "values", &values)?,
            Buffer::<u32>::new(&theirs, "values", count)?,
        );
        let mut peer = || {
            theirs.run_blocking(|recorder| {
                let recorded = match name {
                    "scan" => scanner.record_exclusive_scan(
                        recorder.encoder(),
                        input.raw(),
                        output.raw(),
                        count,
                    ),
                    _ => sorter.record_sort(recorder.encoder(), input.raw(), output.raw(), count),
                };
                recorded.map_err(|error| teem::Error::Device(error.to_string()))
            })
        };
        let peer_time = Effort::default().median_milliseconds(|| seconds_of(&mut peer))?;

        match name {
            "scan" => values = reference::scan(&values)[..count as usize].to_vec(),
            _ => values.sort_unstable(),
        }
        teem::compare::same("lampshade's item", &output.read_blocking(&theirs)?, &values)?;
        let our_time =
            workload.run(Some(&ours), Default::default(), Effort::default())?[0].milliseconds;
        println!(
            "{name} of {count}: teem {our_time:.1} ms, lampshade {peer_time:.1} ms, {:.2} times as fast",
            peer_time / our_time
        );
    }
    Ok(())
}
