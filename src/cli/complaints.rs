//! Gathers the errors or warnings of a load, so that each cause is printed once.

use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use crate::input::error::{Diagnostic, InputError};

const MAX_CAUSES: usize = 20;
const MAX_EXAMPLES: usize = 5;

struct Cause {
    /// The first in full, and then the first line of others.
    examples: Vec<String>,
    count: usize,
}

#[derive(Default)]
pub struct Complaints {
    causes: IndexMap<String, Cause>,
    of_further_causes: usize,
}

impl Complaints {
    pub fn add(&mut self, path: &Path, error: &InputError) {
        // Quotations, paths and numbers differ from file to file.
        static DETAILS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"`[^`]*`|'[^']*'|[^ \n]*[/0-9][^ \n]*").expect("the pattern is valid")
        });
        let Diagnostic { what, cause, fix } = &*error.diagnostic;
        let advice =
            format!("{}\n{}", cause.as_ref().unwrap_or(what), fix.as_deref().unwrap_or_default());
        let key = DETAILS.replace_all(&advice, "").into_owned();
        let is_full = self.causes.len() == MAX_CAUSES;
        match self.causes.get_mut(&key) {
            Some(cause) => {
                cause.count += 1;
                let example = || format!("  also: {}: {what}", error.place(path));
                cause.examples.extend((cause.count <= MAX_EXAMPLES).then(example));
            }
            None if is_full => self.of_further_causes += 1,
            None => drop(
                self.causes.insert(key, Cause { examples: vec![error.in_file(path)], count: 1 }),
            ),
        }
    }

    /// The messages, which point to the `view` that has all. It then starts anew.
    pub fn take(&mut self, view: &str) -> Vec<String> {
        let Self { causes, of_further_causes } = std::mem::take(self);
        let all = format!("`hotspotdb query 'SELECT * FROM {view}'` lists all");
        let message = |Cause { mut examples, count }| {
            examples.extend((count > 1).then(|| format!("  {count} have this cause; {all}")));
            examples.join("\n")
        };
        let rest = (of_further_causes > 0).then(|| format!("and {of_further_causes} more; {all}"));
        causes.into_values().map(message).chain(rest).collect()
    }
}
