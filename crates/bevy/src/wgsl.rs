//! Kernels' WGSL as assets.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AsyncReadExt, LoadContext};
use bevy::prelude::*;
use teem::gpu::Source;

use crate::Teem;

/// The text of a kernel, for [`Teem::reload_from`].
#[derive(Asset, TypePath, Clone, Debug)]
pub struct Wgsl(pub Source);

/// It claims no extension, which leaves `.wgsl` to Bevy's shaders. The handle's type chooses it.
#[derive(Default, TypePath)]
pub(crate) struct WgslLoader;

impl AssetLoader for WgslLoader {
    type Asset = Wgsl;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<Wgsl> {
        let mut text = String::new();
        reader.read_to_string(&mut text).await?;
        Ok(Wgsl(Source::new(
            context.path().to_string(),
            text.trim_start_matches('\u{feff}').to_owned(),
        )))
    }
}

pub(crate) fn reload(
    mut teem: ResMut<Teem>,
    mut changes: MessageReader<AssetEvent<Wgsl>>,
    assets: Res<Assets<Wgsl>>,
) {
    let Teem { world, reloaders, .. } = &mut *teem;
    for change in changes.read() {
        for (asset, reload) in reloaders
            .iter()
            .filter(|(asset, _)| change.is_added(asset) || change.is_modified(asset))
        {
            if let Some(Err(error)) = assets.get(asset).map(|wgsl| reload(world, wgsl)) {
                error!("{error}");
            }
        }
    }
}
