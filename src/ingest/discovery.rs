//! Finds the tables and the possible reports of a request, and names the run of each report.

use std::path::Path;

use itertools::Itertools;

use super::found::{Found, TableKind};
use super::identity::identity;
use super::inference::Inference;
use super::request::Request;
use super::{neighbours, profiler_words, search};

pub fn discover(request: &Request, database: &Path, inference: &mut Inference) -> Found {
    let mut found = find_files(request, database);
    let candidates = &mut found.candidates;
    let self_named = candidates.extract_if(.., |file| file.states_its_run).collect_vec();
    if request.naming.has_default_instances() {
        profiler_words::remove_from_instances(candidates);
        neighbours::adopt_recurring_names(candidates);
        neighbours::adopt_lone_logs(candidates);
    }
    found.sort();
    if request.naming.has_default_instances() {
        inference.apply(&request.naming, &mut found);
    }
    if !self_named.is_empty() {
        found.candidates.extend(self_named);
        found.sort();
    }
    found
}

fn find_files(request: &Request, database: &Path) -> Found {
    let flags = [(&request.features, TableKind::Features), (&request.runs, TableKind::Runs)];
    let named_tables =
        flags.into_iter().filter_map(|(path, kind)| Some((path.clone()?, kind))).collect_vec();
    let mut not_reports = named_tables.iter().map(|(path, _)| identity(path)).collect_vec();
    not_reports.push(identity(database) + "-journal");
    let (database, mut found) = (database.canonicalize().ok(), Found::default());
    for root in &request.paths {
        let features = root.join("features.csv");
        if features.is_file() && !not_reports.contains(&identity(&features)) {
            not_reports.push(identity(&features));
            found.tables.push((features, TableKind::FoundFeatures));
        }
        search::add_files(root, request, database.as_deref(), &not_reports, &mut found);
    }
    found.tables.extend(named_tables);
    found.unreadable.sort_by(|(a, _), (b, _)| a.cmp(b));
    if request.paths.len() > 1 {
        // Roots may overlap, and name one file in two ways.
        let candidates = &mut found.candidates;
        candidates.sort_by(|a, b| (&a.identity, &a.run_part).cmp(&(&b.identity, &b.run_part)));
        candidates.dedup_by(|later, first| later.identity == first.identity);
    }
    found
}
