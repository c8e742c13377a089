//! What the drawings share: an SVG to draw on, and colours that colour-blind readers can tell apart.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

// From the Okabe-Ito palette.
pub const OKABE_BLUE: RGBColor = RGBColor(0, 114, 178);
pub const SKY: RGBColor = RGBColor(86, 180, 233);
pub const TEAL: RGBColor = RGBColor(0, 158, 115);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub const PINK: RGBColor = RGBColor(204, 121, 167);
pub const GREY: RGBColor = RGBColor(110, 118, 129);
pub const FAINT: RGBColor = RGBColor(228, 232, 237);

pub type Canvas<'s> = DrawingArea<SVGBackend<'s>, Shift>;

pub fn svg(
    width: i32,
    height: i32,
    draw: impl FnOnce(&Canvas<'_>) -> Result<()>,
) -> Result<String> {
    let mut text = String::new();
    {
        let canvas =
            SVGBackend::with_string(&mut text, (width as u32, height as u32)).into_drawing_area();
        draw(&canvas)?;
        canvas.present()?;
    }
    Ok(text)
}

pub fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
