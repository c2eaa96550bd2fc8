//! Scan, sorts, compaction, reduction and histogram, for any length and on any buffer.
//!
//! Each primitive owns its scratch memory, which grows to the largest input that it has seen.
//! Results never depend on the order in which threads ran, and no workgroup depends on another's
//! progress.
//!
//! ```
//! use teem::gpu::{Buffer, Gpu};
//! use teem::parallel::Scan;
//!
//! let gpu = Gpu::new_blocking()?;
//! let values = Buffer::from_slice(&gpu, "values", &[3u32, 1, 4])?;
//! let sums = Buffer::new(&gpu, "sums", 4)?;
//! let mut scan = Scan::default();
//! gpu.run_blocking(|recorder| scan.record(recorder, &values, &sums))?;
//! assert_eq!(sums.read_blocking(&gpu)?, [0, 3, 4, 8]);
//! # Ok::<(), teem::Error>(())
//! ```

mod compact;
mod counting_sort;
mod crowding;
mod histogram;
mod radix_sort;
mod reduce;
pub mod reference;
mod scan;

pub use compact::Compact;
pub use counting_sort::CountingSort;
pub use histogram::Histogram;
pub use radix_sort::RadixSort;
pub use reduce::{FloatSummary, IntSummary, Number, Reduce, UintSummary};
pub use scan::Scan;

pub(crate) use counting_sort::SortPasses;
pub(crate) use crowding::{Crowding, SearchLoad};
pub(crate) use scan::{ScanKernel, workgroup_scan_wgsl};
