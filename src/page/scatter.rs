//! A function's share against a feature, one point per instance.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;
use serde_json::{Value, json};

use super::canvas::{FAINT, GREY, OKABE_BLUE, svg};
use super::data::{PageData, Trend};
use crate::answer::{Cell, Style};
use crate::output::cells::display;
use crate::output::text::{printable, shortened};

const SIZE: (i32, i32) = (540, 260);
const MAX_POINTS: usize = 1000;
const MAX_NAMED_CATEGORIES: usize = 12;

enum Axis {
    Linear,
    Logarithmic,
    Categories(Vec<String>),
}

impl Axis {
    fn of(trend: &Trend) -> Self {
        let numbers = trend.values.iter().filter_map(Cell::number).minmax().into_option();
        match numbers {
            _ if trend.rho == Cell::Null => Self::Categories(
                trend
                    .values
                    .iter()
                    .filter(|value| **value != Cell::Null)
                    .map(Cell::to_string)
                    .sorted()
                    .dedup()
                    .collect(),
            ),
            Some((least, most)) if least > 0.0 && most > 50.0 * least => Self::Logarithmic,
            _ => Self::Linear,
        }
    }

    /// Points of one category are spread sideways by their `index`, so that they hide less of each other.
    fn position(&self, value: &Cell, index: usize) -> Option<f64> {
        match self {
            Self::Linear => value.number(),
            Self::Logarithmic => value.number().map(f64::log10),
            Self::Categories(names) => Some(
                names.binary_search(&value.to_string()).ok()? as f64
                    + ((index * 3 % 7) as f64 - 3.0) * 0.06,
            ),
        }
    }

    fn label(&self, position: f64) -> String {
        match self {
            Self::Linear => display(&position.into(), Style::Count),
            Self::Logarithmic => display(&10f64.powf(position).into(), Style::Count),
            Self::Categories(names) => {
                let name = names
                    .get(position.round() as usize)
                    .filter(|_| position > -0.01 && (position - position.round()).abs() < 0.01);
                name.map(|name| {
                    shortened(&printable(name), 72 / names.len().min(MAX_NAMED_CATEGORIES))
                })
                .unwrap_or_default()
            }
        }
    }
}

pub fn draw(trend: &Trend, function: &str, data: &PageData) -> Result<Value> {
    let (axis, shares) = (Axis::of(trend), &data.shares[trend.row]);
    let shown = (0..shares.len()).step_by(shares.len().div_ceil(MAX_POINTS));
    let points = shown
        .filter_map(|index| {
            Some((index, (axis.position(&trend.values[index], index)?, shares[index])))
        })
        .collect_vec();
    let (least, most) =
        points.iter().map(|(_, (x, _))| *x).minmax().into_option().unwrap_or((0.0, 1.0));
    let margin = if let Axis::Categories(_) = axis { 0.3 } else { 0.04 * (most - least).max(1e-9) };
    let highest = shares.iter().copied().fold(1e-3, f64::max);
    let mut targets = Vec::new();
    let drawing = svg(SIZE.0, SIZE.1, |canvas| {
        let mut builder = ChartBuilder::on(canvas);
        builder.margin(8).x_label_area_size(24).y_label_area_size(48);
        let mut chart = builder
            .build_cartesian_2d(least - margin..most + margin, -0.03 * highest..1.05 * highest)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(FAINT)
            .axis_style(GREY)
            .label_style(("sans-serif", 14).into_font().color(&GREY))
            .x_labels(if let Axis::Categories(_) = axis { MAX_NAMED_CATEGORIES + 1 } else { 6 })
            .y_labels(6)
            .x_label_formatter(&|x| axis.label(*x))
            .y_label_formatter(&|share| display(&(*share).into(), Style::Share))
            .draw()?;
        let radius = if points.len() > 200 { 2 } else { 4 };
        chart.draw_series(
            points
                .iter()
                .map(|(_, point)| Circle::new(*point, radius, OKABE_BLUE.mix(0.6).filled())),
        )?;
        targets.extend(points.iter().map(|(index, point)| {
            let tooltip = format!(
                "{}: {} {}, share {}",
                data.instances[*index].0,
                trend.feature,
                trend.values[*index],
                display(&point.1.into(), Style::Share)
            );
            json!({"at": chart.backend_coord(point), "tooltip": printable(&tooltip)})
        }));
        Ok(())
    })?;
    let [n, rho, q] = [&trend.n, &trend.rho, &trend.q].map(|cell| display(cell, Style::Number));
    Ok(json!({
        "svg": drawing, "size": SIZE, "targets": targets, "function": function, "feature": printable(&trend.feature),
        "is_logarithmic": matches!(axis, Axis::Logarithmic), "n": n, "rho": rho, "q": q, "finding": trend.finding,
    }))
}
