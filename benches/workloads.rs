//! `cargo bench --bench workloads -- [NAME…]`: the same figures as `teem bench`.

use teem::gpu::Gpu;
use teem::workloads::{Figure, WORKLOADS, Workload};

fn main() -> teem::Result<()> {
    let names = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let mut workloads =
        names.map(|name| Workload::named(&name)).collect::<teem::Result<Vec<_>>>()?;
    if workloads.is_empty() {
        workloads.extend(WORKLOADS);
    }
    let gpu = Gpu::new_blocking()?;
    println!("on {}\n{}", gpu.info().name, Figure::HEADING);
    for workload in workloads {
        workload
            .run(Some(&gpu), Default::default(), Default::default())?
            .iter()
            .for_each(|figure| println!("{figure}"));
    }
    Ok(())
}
