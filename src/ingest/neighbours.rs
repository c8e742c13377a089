//! Corrects the default instance of a file by looking at the other files in its folder.

use std::collections::HashMap;

use itertools::Itertools;

use super::candidate::Candidate;
use super::event::Note;
use super::naming::{instance_in_name, instance_of};
use crate::readers;

fn is_named_by_folder(file: &Candidate) -> bool {
    // The name may have had only a profiler's words, as `callgrind.out.70` has.
    instance_in_name(file.name(), file.folder_reader.is_some()).is_none_or(|in_name| {
        in_name != file.instance()
            && file.instance() == instance_of(&format!("{}/report", file.folder()), false)
    })
}

/// If a folder names a profile and has exactly one log of an outcome, the log joins that profile's
/// instance, whatever the log is called.
pub fn adopt_lone_logs(candidates: &mut [Candidate]) {
    const MAX_OPENED: usize = 4;
    let by_folder = candidates.iter().enumerate().into_group_map_by(|(_, file)| file.folder());
    let is_log = |file: &Candidate| file.file_reader().map(|reader| reader.gives_only_outcomes);
    let adoption = |files: Vec<(usize, &Candidate)>| {
        if files.iter().map(|(_, file)| file.instance()).all_equal() {
            return None;
        }
        let (named, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(_, file)| is_named_by_folder(file));
        let (_, first_named) = named.first().filter(|_| others.len() <= MAX_OPENED)?;
        let reports = others.iter().filter_map(|(position, file)| Some((*position, is_log(file)?)));
        let (position, is_a_log) = reports.exactly_one().ok()?;
        (is_a_log && named.iter().take(MAX_OPENED).any(|(_, file)| is_log(file) == Some(false)))
            .then(|| (position, first_named.instance().to_owned()))
    };
    for (position, instance) in by_folder.into_values().filter_map(adoption).collect_vec() {
        candidates[position].run_part.run.instance = instance;
    }
}

/// A name that recurs in folders that are instances already, as `lines.txt` does beside each
/// `report.txt`, says what kind of file it is. Such a file joins its folder's instance.
pub fn adopt_recurring_names(candidates: &mut [Candidate]) {
    let is_named_by_file = |file: &Candidate| {
        let mut nearest_folders = file.identity.rsplit('/').skip(1).take(2);
        file.folder_reader.is_none() && !nearest_folders.contains(&file.instance())
    };
    let named = candidates.iter().enumerate().filter(|(_, file)| is_named_by_file(file));
    let mut by_name = named.into_group_map_by(|(_, file)| file.name());
    by_name.retain(|_, files| files.len() > 1);
    if by_name.is_empty() {
        return;
    }
    let named_by_folder = candidates.iter().filter(|file| is_named_by_folder(file));
    let instances: HashMap<&str, &str> =
        named_by_folder.map(|file| (file.folder(), file.instance())).collect();
    let adoption = |(position, file): &(usize, &Candidate)| {
        Some((*position, instances.get(file.folder())?.to_string()))
    };
    let groups = by_name.values().map(|files| files.iter().filter_map(adoption).collect_vec());
    let recurring = groups.filter(|group| !group.iter().map(|(_, instance)| instance).all_equal());
    for (position, instance) in recurring.flatten().collect_vec() {
        candidates[position].run_part.run.instance = instance;
    }
}

/// A note, if recordings in one folder are named like the nodes or ranks of one run: `big.node1`
/// and `big.node2`. They could also be instances, so only the user can decide.
pub fn suggest_parts(candidates: &[Candidate]) -> Option<Note> {
    let by_prefix = candidates
        .iter()
        .filter(|file| file.folder_reader.is_some() && !file.states_its_run)
        .filter(|file| readers::part_of_generated_name(file.name()).is_none())
        .filter_map(|file| {
            let (prefix, _) = file.name().split_once('.')?;
            Some(((file.folder(), prefix), file.name().to_owned()))
        })
        .into_group_map();
    let (_, recordings) = by_prefix.into_iter().filter(|(_, names)| names.len() > 1).min()?;
    Some(Note::MaybeParts { recordings })
}
