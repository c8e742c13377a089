//! The merged flame graph.

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::folded::MergedStacks;
use crate::output::text::shortened;

const WIDTH: f64 = 1140.0;
const FRAME_HEIGHT: usize = 18;
const CHARACTER_WIDTH: f64 = 6.7;
/// A narrower frame would be under two pixels wide.
const NARROWEST_SHARE: f64 = 0.002;
/// Recursion repeats a long name thousands of times, so titles are whole only up to this size in all.
const WHOLE_TITLE_BYTES: usize = 1 << 20;
const MAX_TITLE_CHARACTERS: usize = 300;

/// The frames, with the outermost at the top. The template draws them.
pub fn draw(stacks: &MergedStacks) -> Value {
    let mut frames = Vec::new();
    // Where the next frame of each depth starts.
    let (mut starts, mut rows, mut name_bytes) = (vec![0.0], 0, 0);
    for call in stacks.calls() {
        let (x, width) = (starts[call.depth], call.inclusive_share * WIDTH);
        starts.truncate(call.depth);
        starts.extend([x + width, x]);
        if call.inclusive_share < NARROWEST_SHARE {
            continue;
        }
        rows = rows.max(call.depth + 1);
        let characters = ((width - 6.0) / CHARACTER_WIDTH) as usize;
        name_bytes += call.name.len();
        let title_length =
            if name_bytes > WHOLE_TITLE_BYTES { MAX_TITLE_CHARACTERS } else { usize::MAX };
        frames.push((
            format!("{x:.1}"),
            call.depth * FRAME_HEIGHT,
            format!("{:.1}", width - 0.5),
            195 + xxh3_64(call.name.as_bytes()) % 40,
            if characters < 3 { String::new() } else { shortened(call.name, characters) },
            format!(
                "{} ({:.2}%)",
                shortened(call.name, title_length),
                100.0 * call.inclusive_share
            ),
        ));
    }
    json!({"width": WIDTH, "height": rows * FRAME_HEIGHT, "frames": frames})
}
