//! Composing a shader from WGSL files, struct declarations and constants.

use std::borrow::Cow;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use super::composed::{Composed, ends_word};
use super::loop_watch::with_watch;
use super::{Gpu, GpuType, Kernel, Layout};
use crate::{Error, Result};

/// WGSL text, and the name that errors give it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub(crate) name: Cow<'static, str>,
    pub(crate) text: Cow<'static, str>,
    /// Whether teem wrote it. Errors blame the user's files first.
    pub(crate) built_in: bool,
    path: Option<PathBuf>,
    /// What stands in for it in a kernel that may use subgroups.
    for_subgroups: Option<Box<Source>>,
}

impl Source {
    /// WGSL from anywhere. [`wgsl!`](crate::wgsl) embeds a file.
    pub fn new(name: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Self {
        let (name, text) = (name.into(), text.into());
        Self { name, text, built_in: false, path: None, for_subgroups: None }
    }

    /// Reads a WGSL file now.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path)
            .map_err(|source| Error::Io { path: path.to_owned(), source })?;
        let text = text.trim_start_matches('\u{feff}').to_owned();
        Ok(Self { path: Some(path.to_owned()), ..Self::new(path.display().to_string(), text) })
    }

    /// Takes the text that its file has now, if it was read from one, and says whether that differs.
    pub(crate) fn reread(&mut self) -> bool {
        // Editors remove a file for a moment as they save it.
        let Some(Ok(now)) = self.path.as_ref().map(Self::read) else { return false };
        std::mem::replace(&mut self.text, now.text) != self.text
    }

    /// Its name without folders, the same on every system.
    pub(crate) fn file_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Its name without folders or extension.
    pub(crate) fn label(&self) -> String {
        Path::new(&*self.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn error(&self, message: String) -> Error {
        Error::Shader { location: self.name.to_string(), message }
    }

    pub(crate) fn built_in(name: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        Self { built_in: true, ..Self::new(name, text) }
    }

    /// Gives way to `other` where the device has subgroups and its tuning uses them.
    pub(crate) fn or_with_subgroups(self, other: Self) -> Self {
        Self { for_subgroups: Some(Box::new(other)), ..self }
    }

    /// One instance of a file that can be in a shader many times: `THIS` becomes `name`.
    pub(crate) fn instance(self, name: &str) -> Self {
        self.replacing("THIS", name)
    }

    pub(crate) fn replacing(self, placeholder: &str, name: &str) -> Self {
        Self { text: self.text.replace(placeholder, name).into(), ..self }
    }
}

/// Embeds a WGSL file as a [`Source`](crate::gpu::Source). The path is as for `include_str!`.
#[macro_export]
macro_rules! wgsl {
    ($path:literal) => {
        $crate::gpu::Source::new($path, include_str!($path))
    };
}

/// Embeds a file of `shaders/`.
macro_rules! library {
    ($path:literal) => {
        $crate::gpu::Source::built_in(
            concat!("teem/shaders/", $path),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path)),
        )
    };
}
pub(crate) use library;

/// The parts of a shader. WGSL does not care about their order, and a repeated part counts once.
///
/// Variables need no `@group` or `@binding`. Every shader has the constant `WORKGROUP_SIZE`, which
/// its entry points must use, and `invocation_index(global_invocation_id)`.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(super) label: Cow<'static, str>,
    pub(super) workgroup_size: u32,
    items_per_invocation: u32,
    one_item_per_workgroup: bool,
    sources: Vec<Source>,
}

impl Shader {
    /// An empty shader. The label names its kernels in errors and profiles.
    pub fn new(label: impl Into<Cow<'static, str>>) -> Self {
        let sources = vec![library!("gpu/prelude.wgsl")];
        Self {
            label: label.into(),
            workgroup_size: 256,
            items_per_invocation: 1,
            one_item_per_workgroup: false,
            sources,
        }
    }

    /// Adds WGSL.
    pub fn source(mut self, source: Source) -> Self {
        if !self.sources.contains(&source) {
            self.sources.push(source);
        }
        self
    }

    /// Adds all the WGSL of another shader, such as a grid's.
    pub fn import(self, other: Shader) -> Self {
        other.sources.into_iter().fold(self, Self::source)
    }

    /// Declares the WGSL twin of a [`gpu_struct!`](crate::gpu_struct).
    pub fn declare<T: GpuType>(self) -> Self {
        self.declare_layout(T::LAYOUT)
    }

    pub(crate) fn declare_layout(self, layout: &Layout) -> Self {
        let declarations = layout.declarations().into_iter();
        declarations.fold(self, |shader, (name, text)| shader.source(Source::built_in(name, text)))
    }

    /// Declares `const name = value`, for a `bool`, `f32`, `i32` or `u32`.
    pub fn constant<T: Debug + Into<f64>>(self, name: &str, value: T) -> Self {
        // WGSL reads a literal as an `f64`, in which the short form of `f32::MAX` is too large.
        let ty = std::any::type_name::<T>();
        let literal =
            if ty == "f32" { format!("{:?}", value.into()) } else { format!("{value:?}") };
        self.generated(format!("const {name}: {ty} = {literal};"))
    }

    /// Declares a type under another name, for WGSL that is generic over it.
    pub fn alias_of(self, name: &str, layout: &Layout) -> Self {
        self.declare_layout(layout).alias(name, &layout.name())
    }

    /// Marks all its WGSL as a library's, so that errors blame the files of those who use it.
    /// A line of it that calls their function can end in that function's signature, as in
    /// `motion(&me); // fn motion(me: ptr<function, Particle>)`, and errors there will quote it.
    pub fn into_library(mut self) -> Self {
        self.sources.iter_mut().for_each(|source| source.built_in = true);
        self
    }

    pub(crate) fn alias(self, name: &str, ty: &str) -> Self {
        self.generated(format!("alias {name} = {ty};"))
    }

    pub(crate) fn generated(self, text: String) -> Self {
        self.source(Source::built_in("generated by teem", text))
    }

    /// Sets `WORKGROUP_SIZE`, a power of two. The default is 256.
    pub fn workgroup_size(self, workgroup_size: u32) -> Self {
        Self { workgroup_size, ..self }
    }

    /// Says how many items one invocation covers, a power of two. The default is 1.
    pub fn items_per_invocation(self, items_per_invocation: u32) -> Self {
        Self { items_per_invocation, ..self }
    }

    /// Makes a dispatch launch a whole workgroup for each item.
    pub fn one_item_per_workgroup(self) -> Self {
        Self { one_item_per_workgroup: true, ..self }
    }

    pub(super) fn items_per_workgroup(&self) -> u32 {
        if self.one_item_per_workgroup {
            1
        } else {
            self.workgroup_size.saturating_mul(self.items_per_invocation)
        }
    }

    /// The same shader, with `loop_watch.wgsl` called as `entry_point` ends.
    pub(super) fn with_loop_watch(mut self, entry_point: &str) -> Self {
        for source in &mut self.sources {
            if let Some(text) = with_watch(&source.text, entry_point) {
                source.text = text.into();
            }
        }
        self.source(library!("gpu/loop_watch.wgsl"))
    }

    /// Whether the word is anywhere in its text.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.sources.iter().any(|source| source.text.split(ends_word).any(|found| found == word))
    }

    /// As [`Source::reread`], for all of its files.
    pub(crate) fn reread(&mut self) -> bool {
        self.sources.iter_mut().map(Source::reread).filter(|&changed| changed).count() > 0
    }

    pub(crate) fn label(&self) -> &str {
        &self.label
    }

    /// Validates the shader and compiles one of its entry points.
    pub fn kernel(&self, gpu: &Gpu, entry_point: &str) -> Result<Kernel> {
        let mut shader = self.clone();
        if gpu.tuning().subgroups && gpu.device().features().contains(wgpu::Features::SUBGROUP) {
            for source in &mut shader.sources {
                if let Some(other) = source.for_subgroups.take() {
                    *source = *other;
                }
            }
        }
        Kernel::new(gpu, &shader, entry_point)
    }

    /// The composed text, and what is needed to trace a place in it back to its file.
    pub(super) fn compose(&self) -> Composed {
        let sized = self
            .clone()
            .constant("WORKGROUP_SIZE", self.workgroup_size)
            .constant("ITEMS_PER_INVOCATION", self.items_per_invocation);
        // The user's files go first, where WGSL wants `enable` directives.
        let mut sources = sized.sources;
        sources.sort_by_key(|source| source.built_in);

        Composed::new(sized.label, sources)
    }
}
