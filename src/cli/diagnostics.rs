//! Groups the errors or warnings of a load, so that each cause is printed once.

use std::path::Path;

use indexmap::IndexMap;

use crate::input::error::{CauseKey, InputError};

const MAX_CAUSES: usize = 20;
const MAX_EXAMPLES: usize = 5;

#[derive(Default)]
struct Group {
    /// The first message in full, and then the first line of a few others.
    examples: Vec<String>,
    count: usize,
}

#[derive(Default)]
pub struct Diagnostics {
    groups: IndexMap<CauseKey, Group>,
    /// How many have a cause beyond the first `MAX_CAUSES`.
    omitted: usize,
}

impl Diagnostics {
    pub fn add(&mut self, path: &Path, error: &InputError) {
        let key = error.diagnostic.cause_key();
        if self.groups.len() == MAX_CAUSES && !self.groups.contains_key(&key) {
            self.omitted += 1;
            return;
        }
        let Group { examples, count } = self.groups.entry(key).or_default();
        *count += 1;
        if *count == 1 {
            examples.push(error.in_file(path));
        } else if *count <= MAX_EXAMPLES {
            examples.push(format!("  also: {}: {}", error.place(path), error.diagnostic.what));
        }
    }

    /// Removes and returns the messages. They refer to `view`, which lists them all.
    pub fn take(&mut self, view: &str) -> Vec<String> {
        let Self { groups, omitted } = std::mem::take(self);
        let all = format!("`hotspotdb query 'SELECT * FROM {view}'` lists all");
        let message = |Group { mut examples, count }| {
            examples.extend((count > 1).then(|| format!("  {count} have this cause; {all}")));
            examples.join("\n")
        };
        let rest = (omitted > 0).then(|| format!("and {omitted} more; {all}"));
        groups.into_values().map(message).chain(rest).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_from_one_place_stay_apart_unless_only_their_numbers_differ() {
        let mut diagnostics = Diagnostics::default();
        for cause in ["12% is lost", "it is denied", "7% is lost"] {
            diagnostics.add(Path::new("a"), &InputError::new("bad", cause, "mend it"));
        }
        diagnostics.add(Path::new("a"), &InputError::new("bad", "it is denied", "delete it"));
        let messages = diagnostics.take("problems");
        assert!(messages.len() == 3 && messages[0].contains("2 have this cause"), "{messages:?}");
    }
}
