//! Bar charts as SVG.

use std::path::Path;

use crate::Result;

const WIDTH: f64 = 760.0;
const LABELS: f64 = 180.0;
const LONGEST_BAR: f64 = 440.0;
const ROW: f64 = 28.0;
const TOP: f64 = 68.0;

/// Writes one bar for each label, with its count at the end.
pub fn write_bar_chart(
    path: &Path,
    title: &str,
    subtitle: &str,
    bars: &[(String, u64)],
) -> Result<()> {
    super::extension(path, &["svg"])?;
    let (height, most) = (
        TOP + ROW * bars.len() as f64 + 12.0,
        bars.iter().map(|bar| bar.1).max().unwrap_or(0).max(1),
    );
    super::write_whole(path, |file| {
        writeln!(
            file,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="14" fill="rgb(32,36,44)">"#
        )?;
        writeln!(file, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        writeln!(
            file,
            r#"<text x="16" y="28" font-size="17" font-weight="bold">{}</text>"#,
            escaped(title)
        )?;
        writeln!(
            file,
            r#"<text x="16" y="50" fill="rgb(96,102,112)">{}</text>"#,
            escaped(subtitle)
        )?;
        for (row, (label, count)) in bars.iter().enumerate() {
            let (y, length) =
                (TOP + ROW * row as f64, (LONGEST_BAR * *count as f64 / most as f64).round());
            writeln!(
                file,
                r#"<text x="{}" y="{}" text-anchor="end">{}</text>"#,
                LABELS - 10.0,
                y + 15.0,
                escaped(label)
            )?;
            writeln!(
                file,
                r#"<rect x="{LABELS}" y="{y}" width="{length}" height="20" rx="2" fill="rgb(36,122,196)"/>"#
            )?;
            writeln!(
                file,
                r#"<text x="{}" y="{}">{count}</text>"#,
                LABELS + length + 8.0,
                y + 15.0
            )?;
        }
        writeln!(file, "</svg>")
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(char::is_control, " ")
}
