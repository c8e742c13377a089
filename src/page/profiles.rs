//! The functions, stacks, calls and source lines of every run, as far as they fit in a page.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::answers::MAX_TEXT_BYTES;
use super::matrix::Matrix;
use super::stack_reader::StackReader;
use super::stacks::{self, SMALL_CALLS};
use crate::analysis::notes::Notes;
use crate::analysis::selection::instances::Content;
use crate::analysis::selection::{Selection, instances};
use crate::analysis::shares::ranking::Ranking;
use crate::analysis::source::groups::{By, Label};
use crate::analysis::stacks::lines::{self, GroupFiles, Place};
use crate::analysis::stacks::run_shares;
use crate::analysis::stacks::source_files::SourceFiles;
use crate::campaign::run::Run;
use crate::output::short_names::shorten;
use crate::profile::folding::function_name;
use crate::profile::table::ROOT;

/// In cells, of which each adds about 5 bytes to the page. The functions get what the others leave.
const BUDGET: usize = 3_300_000;
const STACKS_BUDGET: usize = 1_400_000;
const CALLS_BUDGET: usize = 300_000;
const LINES_BUDGET: usize = 300_000;
/// A column's key takes up as much room as this many cells, besides any name.
const KEY_COST: usize = 4;
/// The characters of a name in the script's tables.
const NAME_WIDTH: usize = 46;

#[derive(Serialize)]
pub struct Profiles {
    /// The columns of `shares` come first, hottest first. The lists below point into this one.
    /// Each has its name, its module, and its name under `--by name` if that is another.
    functions: Vec<[Option<String>; 3]>,
    /// For the names that are too long for a table, short forms that tell them apart.
    short_names: Vec<(String, String)>,
    pub shares: Matrix,
    paths: PathList,
    pub stacks: Matrix,
    edges: Vec<(usize, usize)>,
    pub calls: Matrix,
    places: Vec<(Option<usize>, String, usize)>,
    /// The text of each of `places`, if it was asked for, and why some have none.
    texts: Vec<Option<String>>,
    text_notes: Vec<String>,
    pub lines: Matrix,
    files: Vec<(usize, String)>,
}

/// -1 stands for the root as a parent, and for small calls as a function.
#[derive(Serialize)]
struct PathList {
    parents: Vec<i64>,
    functions: Vec<i64>,
}

impl Profiles {
    /// Without a ranking, `shares` says why there is none.
    pub fn collect(
        selection: &Selection,
        ranking: Result<&Ranking, &anyhow::Error>,
        source_files: Option<&SourceFiles>,
    ) -> Result<Self> {
        let Selection { runs, source, .. } = selection;
        fn or_lacking<K: Default>(runs: &[Run], made: Result<(Matrix, K)>) -> (Matrix, K) {
            made.unwrap_or_else(|error| (Matrix::lacking(runs, &error), K::default()))
        }
        let require_stacks = || instances::with(selection, Content::Stacks);
        let mut reader = StackReader::new(source);
        let (stacks, paths) = or_lacking(
            runs,
            require_stacks().and_then(|_| stacks::matrix(&mut reader, runs, STACKS_BUDGET)),
        );
        let calls = require_stacks().and_then(|_| {
            let budget = (CALLS_BUDGET, |_: &_| Ok(KEY_COST));
            Matrix::of(runs, Vec::new(), budget, |run| reader.calls(run))
        });
        let (calls, edges) = or_lacking(runs, calls);
        drop(reader);
        let mut files = GroupFiles::default();
        let lines = instances::with(selection, Content::Lines).and_then(|_| {
            let budget = (LINES_BUDGET, |_: &_| Ok(KEY_COST));
            Matrix::of(runs, Vec::new(), budget, |run| lines::of_run(source, run, &mut files))
        });
        let (lines, places) = or_lacking(runs, lines);
        let (texts, text_notes) =
            source_files.map(|files| texts_of(&places, files)).unwrap_or_default();

        let (shares, ranked) = match ranking {
            Err(error) => (Matrix::lacking(runs, error), Vec::new()),
            Ok(ranking) => {
                let used = stacks.cells() + KEY_COST * paths.len() + calls.cells() + lines.cells();
                let cost = |group: &u32| Ok(KEY_COST + source.name(*group)?.len() / 8);
                let read = |run: &Run| run_shares::of_functions(source, run);
                Matrix::of(runs, ranking.hottest(usize::MAX), (BUDGET - used, cost), read)?
            }
        };

        let mut groups: IndexSet<u32> = ranked.into_iter().collect();
        let mut position = |group: u32| groups.insert_full(group).0;
        let (parents, functions) = paths
            .into_iter()
            .map(|(parent, group)| {
                let parent = if parent == ROOT { -1 } else { parent.into() };
                (parent, if group == SMALL_CALLS { -1 } else { position(group) as i64 })
            })
            .unzip();
        let edges = edges.into_iter().map(|(from, to)| (position(from), position(to))).collect();
        let places = places
            .into_iter()
            .map(|Place { group, file, line, .. }| (group.map(&mut position), file, line));
        let places = places.collect();
        let files = files.pairs.into_iter().map(|(group, file)| (position(group), file)).collect();
        let label = |group| {
            let Label { function, module } = source.label(group)?;
            let folded =
                function.as_deref().filter(|_| source.by == By::Function).map(function_name);
            let folded = folded.filter(|folded| Some(folded) != function.as_ref());
            anyhow::Ok([function, module, folded])
        };
        let paths = PathList { parents, functions };
        let functions: Vec<_> = groups.into_iter().map(label).try_collect()?;
        let names = functions.iter().filter_map(|[name, ..]| name.as_deref());
        Ok(Self {
            short_names: shorten(names, NAME_WIDTH).into_iter().sorted().collect(),
            functions,
            shares,
            paths,
            stacks,
            edges,
            calls,
            places,
            texts,
            text_notes,
            lines,
            files,
        })
    }
}

/// The text of each place, and the notes on the files that have none.
fn texts_of(places: &[Place], files: &SourceFiles) -> (Vec<Option<String>>, Vec<String>) {
    let (mut lines_by_file, mut notes) = (HashMap::new(), Notes::default());
    let texts = places.iter().map(|Place { file, line, checksum, .. }| {
        let read = || notes.take(files.read(file, checksum.as_deref()));
        let text = lines_by_file.entry((file, checksum)).or_insert_with(read).get(line - 1)?.trim();
        Some(text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned())
    });
    (texts.collect(), notes.into_list().iter().map(ToString::to_string).collect())
}
