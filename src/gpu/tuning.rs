//! The choices of code that depend on the adapter.

/// Which of two ways kernels are written. [`Gpu::tuned`](super::Gpu::tuned) overrides the
/// adapter's own. All `false` suits hardware, and is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// An entity joins its rows of cells into one loop, which costs arithmetic and saves waiting
    /// for other lanes. On for software adapters.
    pub flatten: bool,
    /// Grids keep their records in textures. On for Mesa's software driver before version 23 on
    /// CPUs without AVX-512, where a buffer is read one stalled lane at a time.
    pub textures: bool,
    /// Long searches are split into rounds, because Mesa's software driver silently ends an
    /// invocation's loops after 65,535 turns in all. Version 22 does and 26 does not; those
    /// between are assumed to. Turning this off there gives wrong results.
    pub rounds: bool,
}

impl Tuning {
    pub(super) fn of(info: &wgpu::AdapterInfo) -> Self {
        let mesa = llvmpipe_version(&info.name, &info.driver_info);
        Self {
            flatten: info.device_type == wgpu::DeviceType::Cpu,
            textures: mesa.is_some_and(|major| major < 23) && !has_avx512(),
            rounds: mesa.is_some_and(|major| major < 26),
        }
    }
}

/// Mesa's major version, or 0 if that is not told, if this is its software driver.
fn llvmpipe_version(name: &str, driver_info: &str) -> Option<u32> {
    let major = driver_info
        .split_once("Mesa ")
        .and_then(|(_, version)| version.split('.').next()?.parse().ok());
    name.contains("llvmpipe").then_some(major.unwrap_or(0))
}

fn has_avx512() -> bool {
    cfg_select! {
        target_arch = "x86_64" => std::arch::is_x86_feature_detected!("avx512vl"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::llvmpipe_version;

    #[test]
    fn only_the_software_driver_has_a_version() {
        assert_eq!(
            llvmpipe_version("llvmpipe (LLVM 15.0.6, 256 bits)", "Mesa 22.3.6 (LLVM 15.0.6)"),
            Some(22)
        );
        assert_eq!(llvmpipe_version("llvmpipe", "4.5 (Core Profile) Mesa 26.0.1"), Some(26));
        assert_eq!(llvmpipe_version("llvmpipe", ""), Some(0));
        assert_eq!(llvmpipe_version("AMD Radeon RX 6600 (RADV NAVI23)", "Mesa 22.3.6"), None);
    }
}
