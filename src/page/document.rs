//! Puts the data, the style sheet and the script into one HTML file.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use base64::write::EncoderStringWriter;
use flate2::Compression;
use flate2::write::GzEncoder;
use include_dir::{Dir, include_dir};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Map, Value, json};

use super::data::PageData;
use super::profiles::Profiles;
use crate::output::text::shortened;

static SCRIPT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/page/script");

/// Gzip in base64, which is also safe inside any element.
fn pack(pieces: impl IntoIterator<Item = Vec<u8>>, level: u32) -> Result<String> {
    let mut encoder =
        GzEncoder::new(EncoderStringWriter::new(&BASE64_STANDARD), Compression::new(level));
    pieces.into_iter().try_for_each(|piece| encoder.write_all(&piece))?;
    Ok(encoder.finish()?.into_inner())
}

/// Gives each module a `data:` address, so that they import each other with no bundler.
fn import_map() -> Value {
    let files = SCRIPT.files().chain(SCRIPT.dirs().flat_map(Dir::files));
    let modules =
        files.filter(|file| file.path().extension().is_some_and(|extension| extension == "js"));
    let import = |file: &include_dir::File<'_>| {
        let name = format!("page/{}", file.path().display());
        let source = [file.contents(), format!("//# sourceURL={name}").as_bytes()].concat();
        let address = format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(source));
        (name, address.into())
    };
    json!({"imports": modules.map(import).collect::<Map<_, _>>()})
}

pub fn render(data: PageData) -> Result<String> {
    let Profiles { shares, stacks, calls, lines, .. } = &data.profiles;
    let matrices = [("shares", shares), ("stacks", stacks), ("calls", calls), ("lines", lines)];
    let packed = std::thread::scope(|scope| {
        // The digits of shares gain nothing from a longer search.
        let packers =
            matrices.map(|(name, matrix)| (name, scope.spawn(|| pack(matrix.byte_planes(), 2))));
        let mut packed = vec![("data", pack([serde_json::to_vec(&data)?], 6)?)];
        for (name, packer) in packers {
            packed.push((name, packer.join().expect("packing does not panic")?));
        }
        anyhow::Ok(packed)
    })?;
    let page = json!({
        "noun": data.noun,
        "instances": data.fields[0].texts.len(),
        "command": data.command,
        "advice": data.advice,
        "style": include_str!("report.css"),
        "imports": import_map().to_string(),
        "packed": packed,
    });
    // Rendering copies the packed text twice, so the memory of its sources is freed first.
    drop((data, packed));
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("shortened", |text: &str, width: usize| shortened(text, width));
    Ok(templates.render_named_str("report.html", include_str!("report.html"), Serde(page))?)
}
