//! Functions by instances, coloured by share.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;
use serde_json::{Value, json};

use super::canvas::{css, svg};
use super::data::PageData;
use crate::answer::Style;
use crate::output::cells::display;
use crate::output::text::printable;

/// About one column per pixel. More instances than this are sampled at even steps.
const MAX_COLUMNS: usize = 1000;
/// One hue from light to dark, which colour-blind readers can read too.
const RAMP: [(f64, f64, f64); 4] =
    [(247.0, 251.0, 255.0), (158.0, 202.0, 225.0), (49.0, 130.0, 189.0), (8.0, 48.0, 107.0)];

/// The square root keeps small shares apart beside a dominant one.
fn colour(fraction: f64) -> RGBColor {
    let position = fraction.clamp(0.0, 1.0).sqrt() * (RAMP.len() - 1) as f64;
    let (low, high) = (RAMP[position.floor() as usize], RAMP[position.ceil() as usize]);
    let mix = |low: f64, high: f64| (low + (high - low) * position.fract()) as u8;
    RGBColor(mix(low.0, high.0), mix(low.1, high.1), mix(low.2, high.2))
}

pub fn draw(data: &PageData, names: &[String], largest: f64) -> Result<Value> {
    let step = data.instances.len().div_ceil(MAX_COLUMNS);
    let instances = data.instances.iter().step_by(step).collect_vec();
    let shares = data
        .shares
        .iter()
        .map(|shares| shares.iter().copied().step_by(step).collect_vec())
        .collect_vec();
    // One unit per cell; the page stretches it.
    let drawing = svg(instances.len() as i32, names.len() as i32, |canvas| {
        for (y, shares) in (0..).zip(&shares) {
            for (x, share) in (0..).zip(shares).filter(|(_, share)| **share > 0.0) {
                canvas.draw(&Rectangle::new(
                    [(x, y), (x + 1, y + 1)],
                    colour(share / largest).filled(),
                ))?;
            }
        }
        Ok(())
    })?;
    let percent = |share: f64| display(&share.into(), Style::Share);
    let legend = [0.01, 0.1, 0.3, 0.6, 1.0]
        .map(|fraction| (percent(fraction * largest), css(colour(fraction))));
    Ok(json!({
        "svg": drawing.replacen("<svg ", r#"<svg preserveAspectRatio="none" "#, 1),
        "step": step,
        "clusters": instances.iter().map(|(_, medoid)| printable(medoid)).dedup_with_count().collect_vec(),
        "legend": legend,
        "data": {
            "functions": names,
            "instances": instances.iter().map(|(name, _)| printable(name)).collect_vec(),
            "shares": shares.iter().map(|shares| shares.iter().map(|share| percent(*share)).collect_vec()).collect_vec(),
        },
    }))
}
