//! Composing a shader from WGSL files, struct declarations and constants.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Debug;

use super::tokens::{call_on_return, tokens};
use super::{Composed, GpuType, Layout, Origin, Source, library};

/// Indirect arguments are kept for workgroups of 2⁰ to 2¹⁴ items.
pub(crate) const LAUNCH_SIZES: usize = 15;

/// The parts of a shader. WGSL does not care about their order, and a repeated part counts once.
///
/// Variables need no `@group` or `@binding`. Every shader has the constant `WORKGROUP_SIZE`, which
/// its entry points must use, and `invocation_index(global_invocation_id)`. Your own files may define
/// any name: one that an import defines too is renamed there.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) label: Cow<'static, str>,
    pub(crate) workgroup_size: u32,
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
        let is_it =
            |known: &&mut Source| (&known.name, &known.text) == (&source.name, &source.text);
        match self.sources.iter_mut().find(is_it) {
            Some(known) => known.origin = known.origin.min(source.origin),
            None => self.sources.push(source),
        }
        self
    }

    /// Adds all the WGSL of another shader, such as a grid's.
    pub fn import(self, other: Shader) -> Self {
        other.sources.into_iter().fold(self, Self::source)
    }

    /// Declares the WGSL twin of a [`gpu_struct!`](crate::gpu_struct).
    pub fn declare<T: GpuType>(self) -> Self {
        let is_teems = std::any::type_name::<T>().starts_with("teem::");
        self.declare_as(T::LAYOUT, if is_teems { Origin::Teem } else { Origin::UserStruct })
    }

    pub(crate) fn declare_layout(self, layout: &Layout) -> Self {
        self.declare_as(layout, Origin::UserStruct)
    }

    fn declare_as(self, layout: &Layout, origin: Origin) -> Self {
        let declarations = layout.declarations().into_iter();
        declarations.fold(self, |shader, (name, text)| {
            shader.source(Source::built_in(name, text).of(origin))
        })
    }

    /// Declares `const name = value`, for a `bool`, `f32`, `i32` or `u32`.
    pub fn constant<T: Debug + Into<f64>>(self, name: &str, value: T) -> Self {
        self.source(constant(name, value).of(Origin::Library))
    }

    /// The same, for teem's own WGSL.
    pub(crate) fn define<T: Debug + Into<f64>>(self, name: &str, value: T) -> Self {
        self.source(constant(name, value))
    }

    /// Declares a type under another name, for WGSL that is generic over it.
    pub fn alias_of(self, name: &str, layout: &Layout) -> Self {
        self.declare_layout(layout).alias(name, &layout.name())
    }

    /// Marks all its WGSL as a library's, so that errors blame the files of those who use it.
    /// A line of it that calls their function can end in that function's signature, as in
    /// `motion(&me); // fn motion(me: ptr<function, Particle>)`, and errors there will quote it.
    pub fn into_library(mut self) -> Self {
        self.sources.iter_mut().for_each(|source| {
            if source.is_users() {
                source.origin = Origin::Library;
            }
        });
        self
    }

    pub(crate) fn alias(self, name: &str, ty: &str) -> Self {
        self.generated(format!("alias {name} = {ty};"))
    }

    pub(crate) fn generated(self, text: String) -> Self {
        self.source(Source::generated(text))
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

    pub(crate) fn items_per_workgroup(&self) -> u32 {
        if self.one_item_per_workgroup {
            1
        } else {
            self.workgroup_size.saturating_mul(self.items_per_invocation)
        }
    }

    /// The same shader, with `loop_watch.wgsl` called as `entry_point` ends.
    pub(crate) fn with_loop_watch(mut self, entry_point: &str) -> Self {
        for source in &mut self.sources {
            if let Some(text) = call_on_return(&source.text, entry_point, "watch_loops(); ") {
                source.text = text.into();
            }
        }
        self.source(library!("gpu/loop_watch.wgsl"))
    }

    /// Every word of its text.
    pub(crate) fn words(&self) -> HashSet<String> {
        let tokens = self.sources.iter().flat_map(|source| tokens(&source.text));
        tokens.map(|token| token.text.to_owned()).collect()
    }

    /// As [`Source::reread`], for all of its files.
    pub(crate) fn reread(&mut self) -> bool {
        self.sources.iter_mut().map(Source::reread).filter(|&changed| changed).count() > 0
    }

    pub(crate) fn label(&self) -> &str {
        &self.label
    }

    /// The same shader, with each source's version for subgroups.
    pub(crate) fn with_subgroups(mut self) -> Self {
        for source in &mut self.sources {
            if let Some(other) = source.for_subgroups.take() {
                *source = *other;
            }
        }
        self
    }

    /// The composed text, and what is needed to trace a place in it back to its file.
    pub(crate) fn compose(&self) -> Composed {
        let sized = (self.clone().define("WORKGROUP_SIZE", self.workgroup_size))
            .define("ITEMS_PER_INVOCATION", self.items_per_invocation);
        Composed::new(sized.label, sized.sources)
    }
}

fn constant<T: Debug + Into<f64>>(name: &str, value: T) -> Source {
    // WGSL reads a literal as an `f64`, in which the short form of `f32::MAX` is too large.
    let ty = std::any::type_name::<T>();
    let literal = if ty == "f32" { format!("{:?}", value.into()) } else { format!("{value:?}") };
    Source::generated(format!("const {name}: {ty} = {literal};"))
}
