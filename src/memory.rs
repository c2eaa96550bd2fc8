//! Refusing work that the host's memory cannot hold, before it is allocated.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::{Error, Result};

/// Anything this small is let through without asking the system.
const ALWAYS_FITS: u64 = 64 << 20;

/// The bytes of memory that this process may use: the machine's, its container's, or its `ulimit`.
pub fn host_memory() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(ram);
    match system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) {
        0 => u32::MAX.into(),
        bytes => bytes.min(address_space()),
    }
}

fn address_space() -> u64 {
    cfg_select! {
        unix => rustix::process::getrlimit(rustix::process::Resource::As).current.unwrap_or(u64::MAX),
        _ => u64::MAX,
    }
}

/// The most that teem lets one job take: three quarters of the memory.
pub fn spare_memory() -> u64 {
    host_memory() / 4 * 3
}

/// Refuses `count` items of `bytes_each` if they would take more than that.
pub fn check_host_fits(what: &str, count: u64, bytes_each: u64) -> Result<()> {
    if count.saturating_mul(bytes_each) <= ALWAYS_FITS {
        return Ok(());
    }
    Error::check_fits(what, count, bytes_each, ("the host memory to spare", spare_memory()))
}
