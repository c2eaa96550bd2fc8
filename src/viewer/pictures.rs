//! Saving the picture: as a file beside the program, or in a browser as a download.

use super::app::App;
use crate::Result;
use crate::render::{Film, View};

impl App {
    /// Returns what to tell of it.
    pub(super) fn save_picture(&mut self) -> Result<String> {
        let gpu = self.session.gpu.clone();
        let mut film = Film::new(&gpu, self.stage.size(), 4)?;
        let view = View { shows_wires: self.settings.shows_wires, ..self.stage.view() };
        let background = Film::background(self.settings.is_transparent);
        gpu.submit(|recorder| {
            film.expose(recorder, &view, background, |canvas| self.session.show().draw(canvas))
        })?;
        deliver(film, &self.settings.file_stem())
    }
}

#[cfg(not(target_family = "wasm"))]
fn deliver(film: Film, stem: &str) -> Result<String> {
    let mut names = (1..).map(|number| std::path::PathBuf::from(format!("{stem}-{number}.png")));
    let path = names.find(|path| !path.exists()).expect("the numbers have no end");
    let image = pollster::block_on(film.develop())?;
    crate::formats::write_png(&path, &image).map(|()| format!("wrote {}", path.display()))
}

#[cfg(target_family = "wasm")]
fn deliver(film: Film, stem: &str) -> Result<String> {
    use web_sys::wasm_bindgen::{JsCast, JsError, JsValue};
    use web_sys::{Blob, HtmlAnchorElement, Url, js_sys};

    let name = format!("{stem}.png");
    let told = format!("downloading {name}");
    let download = async move {
        let mut png = Vec::new();
        let image = film.develop().await.map_err(JsError::from)?;
        crate::formats::encode_png(&mut png, &image).map_err(JsError::from)?;
        let blob = Blob::new_with_u8_array_sequence(&js_sys::Array::of1(
            &js_sys::Uint8Array::from(&*png),
        ))?;
        let document = web_sys::window().and_then(|window| window.document()).ok_or("no page")?;
        let link: HtmlAnchorElement = document.create_element("a")?.unchecked_into();
        link.set_href(&Url::create_object_url_with_blob(&blob)?);
        link.set_download(&name);
        link.click();
        Url::revoke_object_url(&link.href()).map(|()| JsValue::UNDEFINED)
    };
    // The browser reports a promise that fails.
    _ = wasm_bindgen_futures::future_to_promise(download);
    Ok(told)
}
