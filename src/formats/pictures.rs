//! Pictures and animations.

use std::io;
use std::path::Path;

use glam::UVec2;

use super::{extension, write_whole};
use crate::Result;
use crate::error::ensure;
use crate::render::Image;

/// From 1, the best palette, to 30, the fastest.
const PALETTE_SPEED: i32 = 10;

/// Files have colours that are not multiplied by alpha.
fn plain_alpha(image: &Image) -> Vec<u8> {
    let plain = |&[red, green, blue, alpha]: &[u8; 4]| {
        let [red, green, blue] = [red, green, blue].map(|light| {
            ((255 * u32::from(light) + u32::from(alpha) / 2) / u32::from(alpha.max(1))).min(255)
                as u8
        });
        [red, green, blue, alpha]
    };
    image.pixels.iter().flat_map(plain).collect()
}

/// Writes a picture as PNG.
pub fn write_png(path: &Path, image: &Image) -> Result<()> {
    extension(path, &["png"])?;
    write_whole(path, |file| encode_png(file, image))
}

/// The same, into anything that takes bytes.
pub fn encode_png(file: impl std::io::Write, image: &Image) -> std::io::Result<()> {
    let mut encoder = png::Encoder::new(file, image.size.x, image.size.y);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&plain_alpha(image))?;
    Ok(writer.finish()?)
}

/// Writes an endless GIF of the pictures that `film` hands to its argument, each shown for
/// `hundredths` of a second. A pixel is clear if its alpha is under a half.
pub fn write_gif<R>(
    path: &Path,
    size: UVec2,
    hundredths: u16,
    film: impl FnOnce(&mut dyn FnMut(&Image) -> Result<()>) -> Result<R>,
) -> Result<R> {
    extension(path, &["gif"])?;
    ensure!(
        size.max_element() <= u16::MAX.into(),
        "a GIF can be at most 65535 pixels on a side, not {}x{}",
        size.x,
        size.y
    );
    let [width, height] = size.as_u16vec2().to_array();
    let failed = |error| match error {
        gif::EncodingError::Io(source) => source,
        other => io::Error::other(other),
    };
    let mut outcome = None;
    let written = write_whole(path, |file| {
        let mut encoder = gif::Encoder::new(file, width, height, &[]).map_err(failed)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
        let filmed = outcome.insert(film(&mut |image| {
            ensure!(image.size == size, "a GIF's frames must all be {}x{}", size.x, size.y);
            let mut pixels = plain_alpha(image);
            pixels
                .as_chunks_mut::<4>()
                .0
                .iter_mut()
                .filter(|pixel| pixel[3] < 128)
                .for_each(|pixel| pixel.fill(0));
            let frame = gif::Frame::from_rgba_speed(width, height, &mut pixels, PALETTE_SPEED);
            let frame =
                gif::Frame { delay: hundredths, dispose: gif::DisposalMethod::Background, ..frame };
            encoder
                .write_frame(&frame)
                .map_err(|error| crate::Error::Io { path: path.to_owned(), source: failed(error) })
        }));
        if filmed.is_ok() {
            encoder.into_inner().map(drop).map_err(failed)
        } else {
            Err(io::ErrorKind::Interrupted.into())
        }
    });
    match outcome {
        Some(Err(error)) => Err(error),
        outcome => written.and_then(|()| outcome.expect("a file is written only after its frames")),
    }
}
