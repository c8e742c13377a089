//! What the files beside a report say of its run, where the user has not named it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::candidate::Candidate;
use super::identity;
use super::naming::{instance_of, stem_instance};
use crate::readers;
use crate::wording::list;

fn folder_and_name(candidate: &Candidate) -> (&str, &str) {
    identity::folder_and_name(&candidate.identity)
}

fn is_named_by_folder(file: &Candidate) -> bool {
    let (folder, name) = folder_and_name(file);
    let instance = &file.run_part.run.instance;
    match stem_instance(name, file.folder_reader.is_some()) {
        None => true,
        // Its name had only its profiler's words, as `callgrind.out.70` has.
        Some(own) => {
            own != *instance && *instance == instance_of(&format!("{folder}/report"), false)
        }
    }
}

/// A folder's only log of an outcome, under whatever name, is that of the profile that the folder names.
pub fn adopt_lone_logs(candidates: &mut [Candidate]) {
    const MAX_OPENED: usize = 4;
    let by_folder = candidates.iter().enumerate().into_group_map_by(|own| folder_and_name(own.1).0);
    let is_log = |file: &Candidate| {
        let reader = file.path.is_file().then(|| readers::reader_of(&file.path)).flatten();
        reader.map(|own| own.gives_only_outcomes())
    };
    let adoption = |files: Vec<(usize, &Candidate)>| {
        let instance = |own: &(usize, &Candidate)| own.1.run_part.run.instance.clone();
        if files.iter().map(|own| &own.1.run_part.run.instance).all_equal() {
            return None;
        }
        let (named, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|own| is_named_by_folder(own.1));
        let home = named.first().filter(|_| others.len() <= MAX_OPENED)?;
        let reports = others.iter().filter_map(|own| Some((own.0, is_log(own.1)?)));
        let (position, is_a_log) = reports.exactly_one().ok()?;
        let is_profile = |own: &(usize, &Candidate)| is_log(own.1) == Some(false);
        (is_a_log && named.iter().take(MAX_OPENED).any(is_profile))
            .then(|| (position, instance(home)))
    };
    for (position, instance) in by_folder.into_values().filter_map(adoption).collect_vec() {
        candidates[position].run_part.run.instance = instance;
    }
}

/// A name that recurs in folders that are instances already, as `lines.txt` does beside each
/// `report.txt`, says what the file is. Such a file goes to its folder's instance.
pub fn adopt_recurring_names(candidates: &mut [Candidate]) {
    let has_own_name = |own: &&Candidate| {
        !own.identity.rsplit('/').skip(1).take(2).contains(&&*own.run_part.run.instance)
    };
    let named = candidates
        .iter()
        .enumerate()
        .filter(|(_, own)| has_own_name(own) && own.folder_reader.is_none());
    let mut namesakes = named.into_group_map_by(|(_, own)| folder_and_name(own).1);
    namesakes.retain(|_, files| files.len() > 1);
    if namesakes.is_empty() {
        return;
    }
    let of_folders = candidates.iter().filter(|own| is_named_by_folder(own));
    let instances: HashMap<&str, &String> =
        of_folders.map(|own| (folder_and_name(own).0, &own.run_part.run.instance)).collect();
    let mut adopted = Vec::new();
    for files in namesakes.values() {
        let homes = files
            .iter()
            .filter_map(|(position, own)| {
                Some((*position, (*instances.get(folder_and_name(own).0)?).clone()))
            })
            .collect_vec();
        if homes.iter().map(|(_, instance)| instance).collect::<HashSet<_>>().len() > 1 {
            adopted.extend(homes);
        }
    }
    adopted
        .into_iter()
        .for_each(|(position, instance)| candidates[position].run_part.run.instance = instance);
}

/// A note, if recordings side by side are named as those of one run's nodes or ranks are: `big.node1`
/// and `big.node2`. They could as well be instances, so only the user can say.
pub fn suggest_parts(candidates: &[Candidate]) -> Option<String> {
    let recordings = candidates
        .iter()
        .filter(|own| own.folder_reader.is_some() && !own.states_its_run)
        .map(folder_and_name);
    let unexplained =
        recordings.filter(|(_, name)| readers::part_of_generated_name(name).is_none());
    let by_start = unexplained
        .filter_map(|(folder, name)| Some(((folder, name.split_once('.')?.0), name)))
        .into_group_map();
    let (_, names) = by_start.into_iter().filter(|(_, names)| names.len() > 1).min()?;
    Some(format!(
        "{} are taken for different instances; if they are the nodes or ranks of one run, load them with --pattern '{{instance}}.{{part}}', or '{{instance}}.{{part}}/*' for the reports in them",
        list(names, 2)
    ))
}
