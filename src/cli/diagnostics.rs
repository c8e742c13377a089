//! Groups the errors or warnings of a load, so that each cause is printed once.

use std::panic::Location;
use std::path::Path;

use indexmap::IndexMap;

use crate::input::error::{Diagnostic, InputError};

const MAX_CAUSES: usize = 20;
const MAX_EXAMPLES: usize = 5;
/// A check that gives more causes than this has details of each file in them, such as a job's id.
const MAX_CAUSES_PER_ORIGIN: usize = 3;

/// The place in the source that made a diagnostic, and its cause. `None` stands for the further
/// causes of that place.
type Key = (&'static Location<'static>, Option<String>);

#[derive(Default)]
struct Group {
    /// The first message in full, and then the first line of a few others.
    examples: Vec<String>,
    count: usize,
}

#[derive(Default)]
pub struct Diagnostics {
    groups: IndexMap<Key, Group>,
    /// How many have a cause beyond the first `MAX_CAUSES`.
    omitted: usize,
}

impl Diagnostics {
    pub fn add(&mut self, path: &Path, error: &InputError) {
        let Diagnostic { what, cause, origin, .. } = &*error.diagnostic;
        let mut key = (*origin, Some(cause.as_ref().unwrap_or(what).clone()));
        let causes = self.groups.keys().filter(|(known, _)| known == origin).count();
        if causes >= MAX_CAUSES_PER_ORIGIN && !self.groups.contains_key(&key) {
            key = (origin, None);
        }
        if self.groups.len() == MAX_CAUSES && !self.groups.contains_key(&key) {
            self.omitted += 1;
            return;
        }
        let Group { examples, count } = self.groups.entry(key).or_default();
        *count += 1;
        if *count == 1 {
            examples.push(error.in_file(path));
        } else if *count <= MAX_EXAMPLES {
            examples.push(format!("  also: {}: {what}", error.place(path)));
        }
    }

    /// Removes and returns the messages. They refer to `view`, which lists them all.
    pub fn take(&mut self, view: &str) -> Vec<String> {
        let Self { groups, omitted } = std::mem::take(self);
        let all = format!("`hotspotdb query 'SELECT * FROM {view}'` lists all");
        let message = |((_, cause), Group { mut examples, count }): (Key, Group)| {
            let are_alike =
                if cause.is_some() { "have this cause" } else { "have this or another cause" };
            examples.extend((count > 1).then(|| format!("  {count} {are_alike}; {all}")));
            examples.join("\n")
        };
        let rest = (omitted > 0).then(|| format!("and {omitted} more; {all}"));
        groups.into_iter().map(message).chain(rest).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_place_keeps_a_few_causes_apart_and_groups_the_rest() {
        let mut diagnostics = Diagnostics::default();
        for cause in ["denied", "denied", "job 1", "job 2", "job 3", "job 4", "job 5"] {
            diagnostics.add(Path::new("a"), &InputError::new("bad", cause, "mend it"));
        }
        let messages = diagnostics.take("problems");
        assert!(messages.len() == 4 && messages[0].contains("2 have this cause"), "{messages:?}");
        assert!(messages[3].contains("3 have this or another cause"), "{messages:?}");
    }
}
