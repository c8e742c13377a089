//! The small drawings at the end of a table's rows.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::canvas::{FAINT, GREY, OKABE_BLUE, ORANGE, PINK, SKY, TEAL, VERMILION, css, svg};
use super::tables::Chart;
use crate::answer::{Answer, Row, Style};
use crate::output::cells::display;
use crate::stats::describe::quantile;

const WIDTH: i32 = 200;
const HEIGHT: i32 = 18;
const MIDDLE: i32 = HEIGHT / 2;
const MARGIN: i32 = 4;
/// Past this many instances, dots would only blot out the box.
const MAX_DOTS: usize = 100;

const SLOTS: [(&str, RGBColor); 5] = [
    ("retiring", TEAL),
    ("front_end", SKY),
    ("speculation", PINK),
    ("memory", OKABE_BLUE),
    ("core", ORANGE),
];

fn x_of(fraction: f64) -> i32 {
    MARGIN + (fraction.clamp(0.0, 1.0) * f64::from(WIDTH - 2 * MARGIN)).round() as i32
}

fn line(from: (i32, i32), to: (i32, i32), colour: RGBColor, width: u32) -> PathElement<(i32, i32)> {
    PathElement::new([from, to], colour.stroke_width(width))
}

/// The range, quartiles and median of `shares`, on a scale that ends at `largest`.
pub fn spread(shares: &[f64], largest: f64) -> Result<Chart> {
    let quantiles =
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|fraction| quantile(&mut shares.to_vec(), 0, fraction));
    let [least, lower, middle, upper, most] = quantiles.map(|share| x_of(share / largest));
    let svg = svg(WIDTH, HEIGHT, |canvas| {
        canvas.draw(&line((least, MIDDLE), (most, MIDDLE), GREY, 1))?;
        canvas.draw(&Rectangle::new([(lower, 2), (upper, HEIGHT - 2)], SKY.mix(0.45).filled()))?;
        for share in shares.iter().filter(|_| shares.len() <= MAX_DOTS) {
            canvas.draw(&Circle::new(
                (x_of(share / largest), MIDDLE),
                2,
                OKABE_BLUE.mix(0.55).filled(),
            ))?;
        }
        Ok(canvas.draw(&line((middle, 1), (middle, HEIGHT - 1), BLACK, 2))?)
    })?;
    let [least, lower, middle, upper, most] =
        quantiles.map(|share| display(&share.into(), Style::Share));
    Ok(Chart {
        svg,
        tooltip: format!(
            "least {least}, quartiles {lower} and {upper}, median {middle}, most {most}"
        ),
    })
}

pub fn slot_legend() -> Vec<(String, String)> {
    SLOTS.iter().map(|(column, colour)| (column.replace('_', " "), css(*colour))).collect()
}

pub fn slots(answer: &Answer, row: &Row) -> Result<Chart> {
    let measured = SLOTS
        .iter()
        .filter_map(|(column, colour)| Some((*column, *colour, answer.cell(row, column).number()?)))
        .collect_vec();
    let whole = measured.iter().map(|(_, _, percent)| percent).sum::<f64>().max(100.0);
    let svg = svg(WIDTH, HEIGHT, |canvas| {
        canvas.draw(&Rectangle::new([(x_of(0.0), 2), (x_of(1.0), HEIGHT - 2)], FAINT.filled()))?;
        let mut start = 0.0;
        for (_, colour, percent) in &measured {
            let end = start + percent.max(0.0) / whole;
            canvas.draw(&Rectangle::new(
                [(x_of(start), 2), (x_of(end), HEIGHT - 2)],
                colour.filled(),
            ))?;
            start = end;
        }
        Ok(())
    })?;
    Ok(Chart {
        svg,
        tooltip: measured
            .iter()
            .map(|(column, _, percent)| format!("{} {percent:.1}%", column.replace('_', " ")))
            .join(", "),
    })
}

/// A ratio and its interval on a logarithmic scale from a quarter to four.
pub fn interval(answer: &Answer, row: &Row) -> Result<Chart> {
    let [ratio, low, high] =
        ["ratio", "low", "high"].map(|column| answer.cell(row, column).number());
    let x = |ratio: f64| x_of(0.5 + ratio.log2() / 4.0);
    let (colour, tooltip) = match low.zip(high) {
        Some((_, high)) if high < 1.0 => (OKABE_BLUE, "faster"),
        Some((low, _)) if low > 1.0 => (VERMILION, "slower"),
        Some(_) => (GREY, "within noise"),
        None => (GREY, "too few pairs for an interval"),
    };
    let svg = svg(WIDTH, HEIGHT, |canvas| {
        canvas.draw(&line((x(1.0), 0), (x(1.0), HEIGHT), GREY, 1))?;
        low.zip(high)
            .map(|(low, high)| canvas.draw(&line((x(low), MIDDLE), (x(high), MIDDLE), colour, 2)))
            .transpose()?;
        ratio
            .map(|ratio| canvas.draw(&Circle::new((x(ratio), MIDDLE), 4, colour.filled())))
            .transpose()?;
        Ok(())
    })?;
    Ok(Chart { svg, tooltip: tooltip.to_owned() })
}
