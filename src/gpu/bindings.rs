//! What to bind to a kernel's variables, by name.

use std::borrow::Cow;
use std::sync::Arc;

use super::buffer::Memory;
use super::reflect::Slot;
use super::{Buffer, GpuType, Layout, encode};
use crate::compose::Origin;

/// Resources by the names of WGSL variables. A kernel ignores names that it does not use, and a
/// later entry wins over an earlier one.
#[derive(Clone, Default)]
pub struct Bindings(Vec<(Name, Resource, Owner)>);

/// Whose variables a binding is for, where a user and teem have one of the same name.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Anybody,
    User,
}

#[derive(Clone)]
pub(super) enum Resource {
    Buffer(Arc<Memory>, &'static Layout),
    Value(Arc<[u8]>, &'static Layout),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

type Name = Cow<'static, str>;

impl Bindings {
    /// No bindings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Binds a buffer to a `var<storage>`, or its start to a `var<uniform>`.
    pub fn buffer<T: GpuType>(self, name: impl Into<Name>, buffer: &Buffer<T>) -> Self {
        self.with(name, Resource::Buffer(buffer.memory.clone(), T::LAYOUT))
    }

    /// Binds a value to a `var<uniform>`. Each dispatch sees the value that it was recorded with.
    pub fn value<T: GpuType>(self, name: impl Into<Name>, value: &T) -> Self {
        self.with(name, Resource::Value(encode(&[*value]).into(), T::LAYOUT))
    }

    /// Binds a sampled or storage texture.
    pub fn texture(self, name: impl Into<Name>, view: &wgpu::TextureView) -> Self {
        self.with(name, Resource::Texture(view.clone()))
    }

    /// Binds a sampler.
    pub fn sampler(self, name: impl Into<Name>, sampler: &wgpu::Sampler) -> Self {
        self.with(name, Resource::Sampler(sampler.clone()))
    }

    /// Adds all of `other`, such as a grid's bindings.
    pub fn and(mut self, other: &Bindings) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }

    fn with(mut self, name: impl Into<Name>, resource: Resource) -> Self {
        self.0.push((name.into(), resource, Owner::Anybody));
        self
    }

    /// The same bindings, for a user's variables alone.
    pub(crate) fn for_user(&self) -> Self {
        Self(
            self.0
                .iter()
                .map(|(name, resource, _)| (name.clone(), resource.clone(), Owner::User))
                .collect(),
        )
    }

    pub(super) fn get(&self, slot: &Slot) -> Option<&Resource> {
        let of =
            |wanted| self.0.iter().rfind(|(name, _, owner)| *owner == wanted && *name == slot.name);
        // A user may also bind what teem's WGSL declares, such as a grid of their own.
        let [first, second] = match slot.origin {
            Origin::Teem => [Owner::Anybody, Owner::User],
            _ => [Owner::User, Owner::Anybody],
        };
        of(first).or_else(|| of(second)).map(|(_, resource, _)| resource)
    }
}
