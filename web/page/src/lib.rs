//! What `main.js` calls.
#![cfg(target_family = "wasm")]

use teem::glam::UVec2;
use teem::gpu::Gpu;
use teem::lattice::{BoardDesc, Edges, LifeBoard, Rule};
use teem::sims::life::Pattern;
use teem::sims::{Model, Setup, State};
use teem::viewer::{Viewer, eframe};
use wasm_bindgen::prelude::*;

/// Shows a model, with about `count` entities or cells if that is given. After each frame, `watch`
/// gets the steps so far and the first error.
#[wasm_bindgen]
pub async fn show(
    canvas: web_sys::HtmlCanvasElement,
    model: &str,
    count: Option<u32>,
    watch: js_sys::Function,
) -> Result<(), JsValue> {
    let model = Model::named(model).map_err(JsError::from)?;
    let (viewer, setup) = (
        Viewer::new(model.name),
        count.map_or_else(Setup::default, |count| Setup::of_about(model, count)),
    );
    let watch = move |steps: u64, error: Option<&str>| {
        _ = watch.call2(&JsValue::NULL, &(steps as f64).into(), &error.into())
    };
    let options = eframe::WebOptions { wgpu_options: viewer.wgpu_options(), ..Default::default() };
    eframe::WebRunner::new()
        .start(
            canvas,
            options,
            Box::new(move |context| Ok(viewer.app(context, model, setup, watch)?)),
        )
        .await
}

/// The hash that `teem run life --size WxH --steps N` prints, from the library alone.
#[wasm_bindgen]
pub async fn life_hash(width: u32, height: u32, steps: u32) -> Result<String, JsError> {
    let gpu = Gpu::new().await?;
    let mut board = LifeBoard::new(
        &gpu,
        &BoardDesc { size: UVec2::new(width, height), edges: Edges::Torus },
        Rule::LIFE,
    )?;
    gpu.run(|recorder| {
        board.scatter(recorder, 0, 0.5).and_then(|()| board.step(recorder, steps.into()))
    })
    .await?;
    Ok(format!("{:016x}", State::Pattern(Pattern::of_board(board.read(&gpu).await?, None)).hash()))
}
