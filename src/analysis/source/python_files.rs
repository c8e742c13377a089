//! Tells the copies of a Python file in different checkouts from different files with the same name.

use std::collections::hash_map::Entry;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::campaign::inlining::Inlining;
use crate::profile::folding::{installed_name, module_name};
use crate::store::Snapshot;

#[derive(Default)]
pub struct PythonFiles {
    /// By path, for the files that share their folded name with another.
    names: HashMap<String, String>,
    /// The names that several paths have.
    copied: HashSet<String>,
}

impl PythonFiles {
    /// Files that are in one run are different. Each keeps its path below their common folder.
    pub fn read(snapshot: &Snapshot, run_ids: &[i64]) -> Result<Self> {
        let all = snapshot.python_files()?;
        let by_name = all.iter().into_group_map_by(|path| module_name(path));
        let namesakes = by_name.into_values().filter(|paths| paths.len() > 1).flatten();
        let paths = namesakes.filter(|path| installed_name(path).is_none()).collect_vec();
        let mut names = HashMap::default();
        for checkout in checkouts(snapshot, run_ids, &paths)? {
            let start = common_folder(&checkout).len();
            names.extend(checkout.iter().map(|path| (path.to_string(), path[start..].to_owned())));
        }
        // A checkout may have used only one of the files.
        let known: HashSet<String> = names.values().cloned().collect();
        for path in paths.into_iter().filter(|path| !names.contains_key(*path)).collect_vec() {
            let starts = path.match_indices(['/', '\\']).map(|(slash, _)| slash + 1);
            let mut ends = [0].into_iter().chain(starts).map(|start| &path[start..]);
            names.extend(
                ends.find(|end| known.contains(*end)).map(|end| (path.clone(), end.to_owned())),
            );
        }
        let mut files = Self { names, ..Self::default() };
        files.copied = all.iter().map(|path| files.module_name(path)).duplicates().collect();
        Ok(files)
    }

    /// The name of any module under `--by name`.
    pub fn module_name(&self, module: &str) -> String {
        self.names.get(module).cloned().unwrap_or_else(|| module_name(module))
    }

    /// A path as it is written, unless it is a Python file that has copies.
    pub fn of_all_copies(&self, path: &str) -> String {
        let name = (!self.copied.is_empty()).then(|| self.module_name(path));
        name.filter(|name| self.copied.contains(name)).unwrap_or_else(|| path.to_owned())
    }
}

/// The sets of two or more `paths` that have one folded name, and are joined by being in one run.
fn checkouts<'p>(
    snapshot: &Snapshot,
    run_ids: &[i64],
    paths: &[&'p String],
) -> Result<Vec<Vec<&'p str>>> {
    let positions: HashMap<&str, usize> = paths.iter().map(|path| path.as_str()).zip(0..).collect();
    let folded = paths.iter().map(|path| module_name(path)).collect_vec();
    let (mut sets, mut position_of_symbol) = (UnionFind::new(paths.len()), HashMap::default());
    for &run_id in run_ids.iter().filter(|_| !paths.is_empty()) {
        let (outline, mut first_by_name) =
            (snapshot.outline(run_id, Inlining::Reported)?, HashMap::default());
        for &symbol in outline.tables().flat_map(|table| table.symbols.iter().flatten()) {
            if let Entry::Vacant(unknown) = position_of_symbol.entry(symbol) {
                let (_, module) = snapshot.function(snapshot.function_id(symbol)?)?;
                unknown.insert(positions.get(&*module).copied());
            }
            if let Some(position) = position_of_symbol[&symbol] {
                sets.union(*first_by_name.entry(&folded[position]).or_insert(position), position);
            }
        }
    }
    let by_set = sets.into_labeling().into_iter().zip(paths.iter().map(|path| path.as_str()));
    Ok(by_set.into_group_map().into_values().filter(|paths| paths.len() > 1).collect())
}

/// With its last separator.
fn common_folder<'p>(paths: &[&'p str]) -> &'p str {
    let mut folders = paths[0].rmatch_indices(['/', '\\']).map(|(slash, _)| &paths[0][..=slash]);
    folders.find(|folder| paths.iter().all(|path| path.starts_with(folder))).unwrap_or_default()
}
