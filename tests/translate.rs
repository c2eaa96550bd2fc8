//! Every shader that the other tests and the examples compiled, in every variant, through naga's
//! back ends for Vulkan, Metal and DirectX.

use std::io::Write;
use std::process::{Command, Stdio};

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rayon::prelude::*;

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// A driver may do anything with SPIR-V that is invalid, and naga does not check what it writes.
fn check_spirv(module: &naga::Module, info: &ModuleInfo) -> Outcome {
    // The first version with subgroups.
    let (lang_version, flags) = ((1, 3), spv::WriterFlags::empty());
    let options = spv::Options { lang_version, flags, ..Default::default() };
    let words = spv::write_vec(module, info, &options, None)?;
    let mut validator = Command::new("spirv-val").arg("-").stdin(Stdio::piped()).spawn()?;
    validator.stdin.take().unwrap().write_all(bytemuck::cast_slice(&words))?;
    validator.wait()?.success().then_some(()).ok_or("spirv-val refuses it".into())
}

fn translate(text: &str) -> Outcome {
    let module = naga::front::wgsl::parse_str(text)?;
    let capabilities = Capabilities::default() | Capabilities::SUBGROUP;
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module)?;
    check_spirv(&module, &info)?;

    let options =
        msl::Options { lang_version: (2, 2), fake_missing_bindings: true, ..Default::default() };
    for entry_point in
        msl::write_string(&module, &info, &options, &Default::default())?.1.entry_point_names
    {
        entry_point?;
    }
    let (mut written, options, pipeline) =
        (String::new(), hlsl::Options::default(), Default::default());
    for entry_point in hlsl::Writer::new(&mut written, &options, &pipeline)
        .write(&module, &info, None)?
        .entry_point_names
    {
        entry_point?;
    }
    Ok(())
}

#[test]
fn every_shader_translates_to_spirv_msl_and_hlsl() {
    let folder = std::env::var_os("TEEM_DUMP_SHADERS").expect("run this through scripts/test");
    let paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let texts: Vec<_> = paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    paths.par_iter().zip(&texts).for_each(|(path, text)| {
        translate(text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    });

    // Each file opens with a comment of its own, which shows that it was in one of them.
    let mut folders =
        vec![std::path::PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders"))];
    while let Some(path) = folders.pop() {
        if let Ok(entries) = std::fs::read_dir(&path) {
            folders.extend(entries.map(|entry| entry.unwrap().path()));
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        let opening =
            source.lines().next().unwrap().split('`').max_by_key(|part| part.len()).unwrap();
        assert!(
            texts.iter().any(|text| text.contains(opening)),
            "no test compiles {}",
            path.display()
        );
    }
}
