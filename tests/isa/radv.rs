//! AMD's compiler, through a Vulkan device that can make pipelines and nothing else.
//! wgpu cannot open it. The process is short, so nothing is destroyed.

use std::collections::HashMap;
use std::ffi::CString;

use ash::khr::pipeline_executable_properties as executables;
use ash::vk;
use naga::AddressSpace;

use crate::Outcome;
use crate::pipelines::Pipeline;

pub struct Compiler {
    /// The GPU, and the version of Mesa.
    pub name: String,
    device: ash::Device,
    executables: executables::Device,
    _library: ash::Entry,
}

pub struct Compiled {
    pub assembly: String,
    /// By RADV's names for them.
    pub statistics: HashMap<String, u64>,
}

impl Compiler {
    pub fn new() -> Outcome<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [executables::NAME.as_ptr(), ash::ext::robustness2::NAME.as_ptr()];
        // Robustness changes the code, and wgpu turns it on.
        let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
        let mut robustness =
            vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true);
        let mut core = vk::PhysicalDeviceVulkan13Features::default()
            .shader_zero_initialize_workgroup_memory(true);
        let mut reports = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
            .pipeline_executable_info(true);
        let device = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut robustness)
            .push_next(&mut core)
            .push_next(&mut reports);

        // SAFETY: each handle comes from the one before it, and the library outlives them.
        unsafe {
            let library = ash::Entry::load()?;
            let instance = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = library.create_instance(&instance, None)?;
            let gpu = *instance.enumerate_physical_devices()?.first().ok_or("RADV has no GPU")?;
            let properties = instance.get_physical_device_properties(gpu);
            let (name, version) = (properties.device_name_as_c_str()?, properties.driver_version);
            let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
            let device = instance.create_device(gpu, &device, None)?;
            Ok(Self {
                name: format!("{}, Mesa {major}.{minor}", name.to_string_lossy()),
                executables: executables::Device::new(&instance, &device),
                device,
                _library: library,
            })
        }
    }

    pub fn compile(&self, pipeline: &Pipeline) -> Outcome<Compiled> {
        let (spirv, entry_point) = (pipeline.spirv()?, CString::new(pipeline.entry_point())?);
        let bindings = bindings(&pipeline.module)?;
        // SAFETY: naga has validated the shader, and the layout has all of its variables.
        unsafe {
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [self.device.create_descriptor_set_layout(&set, None)?];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let module = vk::ShaderModuleCreateInfo::default().code(&spirv);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.device.create_shader_module(&module, None)?)
                .name(&entry_point);
            let capture = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
                | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
            let info = vk::ComputePipelineCreateInfo::default()
                .flags(capture)
                .stage(stage)
                .layout(self.device.create_pipeline_layout(&layout, None)?);
            let made = self.device.create_compute_pipelines(Default::default(), &[info], None);
            let made = made.map_err(|(_, error)| error)?[0];

            let executable = vk::PipelineExecutableInfoKHR::default().pipeline(made);
            let mut statistics = HashMap::new();
            for statistic in self.executables.get_pipeline_executable_statistics(&executable)? {
                statistics.insert(statistic.name_as_c_str()?.to_str()?.into(), statistic.value.u64);
            }
            Ok(Compiled { assembly: self.assembly(&executable)?, statistics })
        }
    }

    /// ash asks only for the sizes of the texts, so the call is made again with room for them.
    unsafe fn assembly(&self, executable: &vk::PipelineExecutableInfoKHR) -> Outcome<String> {
        // SAFETY: each text has as many bytes as the driver has asked for.
        unsafe {
            let mut forms =
                self.executables.get_pipeline_executable_internal_representations(executable)?;
            let index = forms.iter().position(|form| form.name_as_c_str() == Ok(c"Assembly"));
            let form = &mut forms[index.ok_or("RADV gives no assembly")?];
            let mut text = vec![0u8; form.data_size];
            form.p_data = text.as_mut_ptr().cast();
            let get = self.executables.fp().get_pipeline_executable_internal_representations_khr;
            get(self.device.handle(), executable, &mut (forms.len() as u32), forms.as_mut_ptr())
                .result()?;
            Ok(String::from_utf8(text)?.trim_end_matches('\0').to_owned())
        }
    }
}

/// As teem lays them out: in one set, with a dynamic offset for each uniform.
fn bindings(module: &naga::Module) -> Outcome<Vec<vk::DescriptorSetLayoutBinding<'static>>> {
    let mut bindings = Vec::new();
    for (_, variable) in module.global_variables.iter() {
        let Some(binding) = variable.binding else { continue };
        let kind = match variable.space {
            AddressSpace::Uniform => vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC,
            AddressSpace::Storage { .. } => vk::DescriptorType::STORAGE_BUFFER,
            _ => return Err(format!("{:?} is not a buffer", variable.name).into()),
        };
        bindings.push(
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.binding)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE),
        );
    }
    Ok(bindings)
}
