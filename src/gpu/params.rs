//! The parameters that travel with each run of a user's kernel.

use super::{Bindings, GpuType, Layout, Shader};

/// What a kernel takes each time it runs: `()`, or any [`GpuType`], which WGSL has as `params`.
pub trait Params {
    /// The layout of `params`, if there is one.
    const PARAMS: Option<&'static Layout>;

    /// Adds `params` to `bindings`.
    fn bind(&self, bindings: Bindings) -> Bindings;
}

impl Params for () {
    const PARAMS: Option<&'static Layout> = None;

    fn bind(&self, bindings: Bindings) -> Bindings {
        bindings
    }
}

impl<T: GpuType> Params for T {
    const PARAMS: Option<&'static Layout> = Some(T::LAYOUT);

    fn bind(&self, bindings: Bindings) -> Bindings {
        bindings.value("params", self)
    }
}

impl Shader {
    /// Declares `var<uniform> params`, if there are any.
    pub(crate) fn params(self, params: Option<&Layout>) -> Self {
        params.into_iter().fold(self, |shader, layout| {
            shader
                .declare_layout(layout)
                .generated(format!("var<uniform> params: {};", layout.name()))
        })
    }
}
