//! The host's memory, and refusing work that it cannot hold before that is allocated.

use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(unix)]
use nix::sys::resource;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::{Error, Result};

/// Anything this small is let through without asking the system.
const ALWAYS_FITS: u64 = 64 << 20;
/// For its stack.
const ADDRESSES_PER_THREAD: u64 = 10 << 20;

static HAS_DRIVER: AtomicBool = AtomicBool::new(false);

/// The bytes of memory that this process may use: the machine's, its container's, or its `ulimit`.
pub fn host_memory() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let total = |system: System| {
        system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
    };
    match System::new_with_specifics(ram).map_or(0, total) {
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

/// Under `ulimit -v`, stops glibc from setting 64 MiB aside for each thread, which teem's limits
/// do not allow for. Call it before there are other threads, or set `MALLOC_ARENA_MAX=1`.
#[allow(unsafe_code)]
pub fn save_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if address_space() != u64::MAX {
        // SAFETY: it takes no pointer, and only sets how many arenas there may be.
        unsafe { nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1) };
    }
}

/// Says that a driver is loaded, whose code and threads take address space.
pub(crate) fn note_driver() {
    HAS_DRIVER.store(true, Ordering::Relaxed);
}

/// The address space that is gone before any work. It is an allowance and not a measurement, so
/// that a size which one run says will fit is accepted by the next.
fn reserved_addresses() -> u64 {
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    let (code, threads) = if HAS_DRIVER.load(Ordering::Relaxed) {
        (512 << 20, 2 * cores + 12)
    } else {
        (48 << 20, cores + 2)
    };
    code + threads * ADDRESSES_PER_THREAD
}

/// The most that teem lets one job take: three quarters of the memory.
pub fn spare_memory() -> u64 {
    host_memory().min(address_space().saturating_sub(reserved_addresses())) / 4 * 3
}

/// Refuses `count` items of `bytes_each` if they would take more than that.
pub fn check_host_fits(what: &str, count: u64, bytes_each: u64) -> Result<()> {
    check_host_fits_beside(0, what, count, bytes_each)
}

/// The same for a job that holds `used` bytes already.
pub(crate) fn check_host_fits_beside(
    used: u64,
    what: &str,
    count: u64,
    bytes_each: u64,
) -> Result<()> {
    if count.saturating_mul(bytes_each) <= ALWAYS_FITS {
        return Ok(());
    }
    let spare = spare_memory().saturating_sub(used).max(ALWAYS_FITS);
    Error::check_fits(what, count, bytes_each, ("the host memory to spare", spare))
}
