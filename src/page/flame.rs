//! The merged flame graph.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use inferno::flamegraph::color::{BasicPalette, Palette};
use inferno::flamegraph::{self, Direction, Options};
use regex::Regex;
use serde_json::{Value, json};

const WIDTH: usize = 1140;

/// Inferno writes a whole document, with a script and styles of its own. The page takes its frames.
pub fn draw(folded_stacks: &[String]) -> Result<Option<Value>> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)<svg [^>]*? height="(\d+)".*?(<svg id="frames".*</svg>)\s*</svg>"#)
            .expect("the pattern is valid")
    });
    static WEIGHT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r" \([\d,]+ samples, ([\d.]+%)\)</title>").expect("the pattern is valid")
    });
    if folded_stacks.is_empty() {
        return Ok(None);
    }
    let mut options = Options::default();
    options.image_width = Some(WIDTH);
    options.direction = Direction::Inverted;
    options.colors = Palette::Basic(BasicPalette::Blue);
    options.deterministic = true;
    options.no_javascript = true;
    options.font_size = 11;
    options.frame_height = 18;
    // A name that ends in a number would be read as a second weight, so each ends in an invisible mark.
    let lines: Vec<String> = folded_stacks
        .iter()
        .filter_map(|line| line.rsplit_once(' '))
        .map(|(stack, weight)| format!("{}\u{200b} {weight}", stack.replace(';', "\u{200b};")))
        .collect();
    let mut document = Vec::new();
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut document)?;
    let document = String::from_utf8(document)?.replace('\u{200b}', "");
    let (_, [height, frames]) =
        PARTS.captures(&document).context("the flame graph has no frames")?.extract();
    // The weights are billionths, not samples, so only the percentage means anything.
    Ok(Some(
        json!({"width": WIDTH, "height": height, "frames": WEIGHT.replace_all(frames, " ($1)</title>")}),
    ))
}
