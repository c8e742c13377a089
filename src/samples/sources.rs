//! Source files, as far as their text is known to be what was compiled.

use std::collections::HashSet;
use std::path::Path;
use std::time::SystemTime;

use itertools::Itertools;
use sha2::{Digest, Sha256};

const MAX_BYTES: u64 = 64 << 20;

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).join("")
}

fn read(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_BYTES)?;
    std::fs::read(path).ok()
}

/// The SHA-256 of a file, unless it was edited since it was compiled. Its binary may have been linked or
/// copied later than `built` suggests, so the `definitions` of its functions must be in place too.
/// In that case, an edit that moves none of those definitions is not noticed.
pub(super) fn checksum(
    path: &Path,
    built: SystemTime,
    definitions: &[&(String, u32)],
) -> Option<String> {
    let is_older = path.is_absolute() && path.metadata().ok()?.modified().ok()? <= built;
    let bytes = is_older.then(|| read(path))??;
    let text = String::from_utf8_lossy(&bytes).to_lowercase();
    let lines = bytes.split(|byte| *byte == b'\n').collect_vec();
    let words: HashSet<&str> = words_of(&text).collect();
    let has_moved = |(name, line): &&(String, u32)| {
        let name = name.split('<').next().unwrap_or(name).to_lowercase();
        let line = (*line as usize).checked_sub(1).and_then(|position| lines.get(position));
        let line = String::from_utf8_lossy(line.copied().unwrap_or_default());
        // A macro may define a function without spelling its name.
        let has_macro = regex::regex!(r"^\s*(\w+!|[A-Z][A-Z0-9_]+\s*\(|#\[|#\s*define)|\$\w|##")
            .is_match(&line);
        name != "operator"
            && words.contains(&*name)
            && !words_of(&line.to_lowercase()).contains(&&*name)
            && !has_macro
    };
    (!definitions.iter().any(has_moved)).then(|| hex(&Sha256::digest(&bytes)))
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// The bytes of a file, if they have this checksum.
pub fn read_matching(path: &Path, checksum: &str) -> Option<Vec<u8>> {
    read(path).filter(|bytes| hex(&Sha256::digest(bytes)) == checksum)
}

/// Whether a source file belongs to a compiler, a standard library or an installed package.
pub fn is_standard(path: &str) -> bool {
    const STARTS: [&str; 4] = ["/usr/local/include/", "/usr/lib/", "/rustc/", "/rust/deps/"];
    const PARTS: [&str; 7] = [
        "/include/c++/",
        "/lib/gcc/",
        "/lib/clang/",
        "/usr/include/",
        "/rustlib/",
        "/.cargo/registry/",
        "/go/src/runtime/",
    ];
    STARTS.iter().any(|start| path.starts_with(start))
        || PARTS.iter().any(|part| path.contains(part))
}

pub fn is_installed_library(path: &str) -> bool {
    regex::regex!(r"^(/usr)?/lib(32|64)?/.*\.so(\.|$)").is_match(path)
}
