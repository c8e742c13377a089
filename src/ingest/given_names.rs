//! Keeps the names that the user gave a file earlier, unless this command gives it others.

use anyhow::Result;

use super::candidate::Candidate;
use super::found::Found;
use super::naming::{Naming, instance_of};
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, GivenNames, RunPart};
use crate::profile::report::Tags;
use crate::store::Store;
use crate::store::report_record::ReportRecord;

/// Returns the number of files whose names this changed.
pub fn restore(store: &Store, naming: &Naming, found: &mut Found) -> Result<usize> {
    // A pattern replaces all names of a file, so that it can undo a wrong pattern.
    if naming.pattern.is_some() || store.is_first_load() {
        return Ok(0);
    }
    let restored = store.reading(|| {
        let restored =
            found.candidates.iter_mut().map(|file| restore_one(store, file).map(usize::from));
        restored.sum()
    })?;
    found.sort();
    Ok(restored)
}

fn restore_one(store: &Store, file: &mut Candidate) -> Result<bool> {
    let by_flags_now = file.given_names.clone().unwrap_or_default().by_flags;
    let earlier = file.earlier_reports(store)?.pop().map(|stored| stored.record);
    let (mut given, earlier_tags) = match earlier {
        Some(ReportRecord { given_names: Some(given), tags, .. }) => (given, tags),
        Some(record) if by_flags_now.is_empty() => (presumably_given(&record, file), record.tags),
        Some(_) => return Ok(false),
        // The file was rewritten. The names from its path still hold. Those from flags hold only if
        // the same flags are given again, so that repeating a command names the same run.
        None => {
            match store.latest_from(&file.identity)?.and_then(|stored| stored.record.given_names) {
                Some(given) if given.by_flags == by_flags_now => (given, Tags::new()),
                Some(GivenNames { by_pattern, .. }) => {
                    (GivenNames { by_pattern, ..GivenNames::default() }, Tags::new())
                }
                None => return Ok(false),
            }
        }
    };
    given.by_pattern.retain(|name, _| !by_flags_now.contains_key(name));
    if !by_flags_now.is_empty() {
        given.by_earlier_flags.append(&mut given.by_flags);
        given.by_earlier_flags.retain(|name, _| !by_flags_now.contains_key(name));
        given.by_flags = by_flags_now;
    }
    let default_names = file.run_part.clone();
    let RunPart { run, part } = &mut file.run_part;
    // Where a file now has tags from its folders, those of an earlier guess are outdated.
    let mut tags = if file.tags.is_empty() { earlier_tags } else { Tags::new() };
    for (name, value) in
        given.by_pattern.iter().chain(&given.by_earlier_flags).chain(&given.by_flags)
    {
        match name.as_str() {
            "instance" => run.instance.clone_from(value),
            "config" => run.config.clone_from(value),
            "repeat" => run.repeat.clone_from(value),
            "part" => part.clone_from(value),
            _ => drop(tags.insert(name.clone(), value.clone())),
        }
    }
    tags.append(&mut file.tags);
    (file.tags, file.given_names) = (tags, Some(given));
    Ok(file.run_part != default_names)
}

/// Earlier formats did not record the given names. Any name that no default rule explains counts.
fn presumably_given(record: &ReportRecord, file: &Candidate) -> GivenNames {
    let (stored, now) = (&record.run_part, &file.run_part);
    let default_instance = instance_of(&file.identity, file.folder_reader.is_some());
    let names = [
        ("instance", &stored.run.instance, &now.run.instance, &*default_instance),
        ("config", &stored.run.config, &now.run.config, DEFAULT_CONFIG),
        ("repeat", &stored.run.repeat, &now.run.repeat, DEFAULT_REPEAT),
        ("part", &stored.part, &now.part, ""),
    ];
    let given =
        names.into_iter().filter(|(_, stored, now, default)| stored != now && stored != default);
    let by_flags = given.map(|(name, stored, ..)| (name.to_owned(), stored.clone())).collect();
    GivenNames { by_flags, ..GivenNames::default() }
}
