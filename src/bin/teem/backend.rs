//! Choosing where to compute.

use teem::gpu::Gpu;
use teem::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Backend {
    /// A hardware adapter, else a software one, else the CPU
    #[default]
    Auto,
    /// An adapter, or fail
    Gpu,
    /// The CPU reference
    Cpu,
}

impl Backend {
    /// The device, or `None` for the CPU.
    pub fn open(self) -> Result<Option<Gpu>> {
        if self == Self::Cpu {
            return Ok(None);
        }
        match Gpu::new_blocking() {
            Err(Error::NoAdapter(_)) if self == Self::Auto => Ok(None),
            opened => opened.map(Some),
        }
    }
}

/// What a person should know a result came from.
pub fn describe(gpu: Option<&Gpu>) -> String {
    match gpu {
        Some(gpu) if gpu.is_software() => format!("{}, a software adapter", gpu.info().name),
        Some(gpu) => gpu.info().name.clone(),
        None => "the CPU".to_owned(),
    }
}

/// Without a desktop session, Mesa's layer for choosing a display's GPU prints errors that are not.
#[allow(unsafe_code)]
pub fn quieten_mesa() {
    if cfg!(target_os = "linux")
        && ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT"].map(std::env::var_os) == [None, None]
    {
        // SAFETY: `main` calls this first, before there are other threads.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
