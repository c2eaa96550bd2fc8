//! The host's memory, and refusing work that it cannot hold before that is allocated.

#[cfg(unix)]
use nix::sys::resource;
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
        unix => resource::getrlimit(resource::Resource::RLIMIT_AS).map_or(u64::MAX, |(now, _)| now as _),
        _ => u64::MAX,
    }
}

/// The most bytes of the host's memory that this process has held so far, where the system tells.
pub fn peak_memory() -> Option<u64> {
    cfg_select! {
        unix => {
            let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
            resource::getrusage(resource::UsageWho::RUSAGE_SELF).ok().map(|usage| unit * usage.max_rss() as u64)
        }
        _ => None,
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
