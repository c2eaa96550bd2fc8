//! Finding an adapter.

use crate::{Error, Result};

/// Every adapter that runs compute shaders, the preferred one first: hardware before software.
///
/// wgpu's `WGPU_BACKEND`, `WGPU_ADAPTER_NAME` and `WGPU_POWER_PREF` narrow and order the list.
pub async fn adapters() -> Vec<wgpu::Adapter> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    ranked(instance.enumerate_adapters(wgpu::Backends::all()).await)
}

pub(crate) fn ranked(mut adapters: Vec<wgpu::Adapter>) -> Vec<wgpu::Adapter> {
    // wgpu's own helper for this variable panics when nothing matches.
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
    let low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);

    adapters.retain(|adapter| {
        let flags = adapter.get_downlevel_capabilities().flags;
        flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
            && adapter.get_info().name.to_lowercase().contains(&wanted)
    });
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        let rank = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => u8::from(low_power),
            wgpu::DeviceType::IntegratedGpu => u8::from(!low_power),
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
            wgpu::DeviceType::Cpu => 3,
        };
        (rank, info.backend == wgpu::Backend::Gl)
    });
    adapters
}

pub(super) async fn preferred() -> Result<wgpu::Adapter> {
    adapters().await.into_iter().next().ok_or_else(|| {
        Error::NoAdapter(match std::env::var("WGPU_ADAPTER_NAME") {
            Ok(name) => format!("none has WGPU_ADAPTER_NAME={name:?} in its name"),
            Err(_) => "install a Vulkan, Metal or DirectX 12 driver \
                       (on Debian, mesa-vulkan-drivers has a software one)"
                .to_owned(),
        })
    })
}
