//! A conclusion as aligned text or as Markdown.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::markdown::prose;
use super::text::{printable, wrapped};
use crate::answer::conclusion::Conclusion;

/// A longer label, such as an expression, does not push the other figures to the right.
const MAX_ALIGNED_LABEL: usize = 24;
/// Text is not wrapped into a narrower column.
const MIN_TEXT_WIDTH: usize = 30;

/// Every line but the first is indented. Figures wrap at `width`.
pub fn text(conclusion: &Conclusion, width: Option<usize>) -> String {
    let figures =
        conclusion.lines().map(|(label, text)| (printable(label), printable(text))).collect_vec();
    let widths = figures.iter().map(|(label, _)| label.width());
    let label_width = widths.filter(|width| *width <= MAX_ALIGNED_LABEL).max().unwrap_or(0);
    let indent = label_width + 4;
    let room = width.map_or(usize::MAX, |width| width.saturating_sub(indent).max(MIN_TEXT_WIDTH));
    let lines = figures.iter().map(|(label, text)| {
        let padding = " ".repeat(label_width.saturating_sub(label.width()));
        let text = wrapped(text, room).join(&format!("\n{:indent$}", ""));
        format!("\n  {label}{padding}  {text}")
    });
    printable(&conclusion.headline).into_owned() + &lines.collect::<String>()
}

/// The lines below the headline, as a list.
pub fn markdown_figures(conclusion: &Conclusion) -> String {
    let item = |(label, text)| format!("- {}", prose(&format!("{label}: {text}")).trim_start());
    conclusion.lines().map(item).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_line_up_and_wrap_below_their_own_start() {
        let conclusion = Conclusion::new("Done")
            .figure("finished", "`a\nb` 4")
            .next("record more instances, or give each run more time");
        assert_eq!(
            text(&conclusion, Some(44)),
            "Done\n  finished  `a\\nb` 4\n  next      record more instances, or give\n            each run more time"
        );
    }
}
