//! A world's kernels, from what the builder was told to a dispatch.

mod channels;
mod operation;
mod program;
mod spec;
mod wgsl;

pub(super) use program::Program;
pub(super) use spec::Spec;
