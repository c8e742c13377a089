//! Names the instance of each input.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, anyhow};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::campaign::keys::{stem, without_extension};
use crate::ingest::identity::{folder_and_name, identity};
use crate::readers::recorded::run_file::Input;
use crate::wording::{counted, list};

/// Of each end of an input, which may be too large to read whole.
const FINGERPRINTED_BYTES: u64 = 64 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    pub name: String,
    pub input: Input,
}

/// The `known` instances have runs already, and keep their names whatever else is listed.
pub fn name(
    paths: &[String],
    known: &[Instance],
    warnings: &mut Vec<String>,
) -> Result<Vec<Instance>> {
    let inputs: Vec<Input> = paths.iter().map(|path| input(path)).try_collect()?;
    let inputs = inputs.into_iter().unique_by(|own| own.absolute_path.clone()).collect_vec();
    let by_path: HashMap<&str, &Instance> =
        known.iter().map(|own| (&*own.input.absolute_path, own)).collect();
    let mut earlier =
        inputs.iter().map(|own| by_path.get(&*own.absolute_path).copied()).collect_vec();
    let mut claimed: HashSet<&str> = earlier.iter().flatten().map(|own| &*own.name).collect();
    let by_file_name = known.iter().into_group_map_by(|own| file_name(&own.input));
    // An input may have been moved or copied, alone or with the whole project.
    let moves: [fn(&Input, &Input) -> bool; 3] = [
        |old, new| old.path == new.path && (is_gone(old) || has_same_content(old, new)),
        |old, new| has_same_content(old, new) && parent_name(old) == parent_name(new),
        |old, new| has_same_content(old, new) && is_gone(old),
    ];
    for is_same in moves {
        for (input, earlier) in inputs.iter().zip(&mut earlier).filter(|own| own.1.is_none()) {
            *earlier = by_file_name
                .get(file_name(input))
                .into_iter()
                .flatten()
                .copied()
                .find(|old| is_same(&old.input, input) && claimed.insert(&old.name));
        }
    }
    let changed = inputs.iter().zip(&earlier).filter_map(|(new, old)| {
        ((*old)?.input.fingerprint != new.fingerprint).then_some(&new.path)
    });
    warnings.extend(changed_inputs(&changed.collect_vec()));

    let unlisted = known.iter().filter(|own| !claimed.contains(&*own.name)).map(|own| &own.input);
    let all = inputs.iter().chain(unlisted).map(|own| &*own.absolute_path).unique();
    let names = distinct_names(&all.collect_vec());
    let mut taken: HashSet<String> = known.iter().map(|own| own.name.clone()).collect();
    let instance = |(input, earlier): (&Input, Option<&Instance>)| {
        let fresh = || {
            let choices = [&names[&*input.absolute_path], &input.absolute_path];
            let name = choices.into_iter().find(|own| taken.insert((*own).clone()));
            name.unwrap_or(&input.absolute_path).clone()
        };
        Instance {
            name: earlier.map(|own| own.name.clone()).unwrap_or_else(fresh),
            input: input.clone(),
        }
    };
    Ok(inputs.iter().zip(earlier).map(instance).collect())
}

fn changed_inputs(paths: &[&String]) -> Option<String> {
    (!paths.is_empty()).then(|| {
        format!(
            "{} changed since the runs that are there: {}\n  fix: add --replace to run all again, or give the new file another name",
            counted(paths.len(), "input", "has", "have"),
            list(paths, 3)
        )
    })
}

fn is_gone(input: &Input) -> bool {
    !Path::new(&input.absolute_path).exists()
}

fn has_same_content(a: &Input, b: &Input) -> bool {
    a.fingerprint == b.fingerprint && !a.fingerprint.is_empty()
}

fn parent_name(input: &Input) -> &str {
    folder_and_name(folder_and_name(&input.absolute_path).0).1
}

fn file_name(input: &Input) -> &str {
    folder_and_name(&input.absolute_path).1
}

fn input(path: &str) -> Result<Input> {
    let of_stacks = if ["dwarf", "fp", "lbr"].contains(&path) {
        ", and --stacks takes its value after ="
    } else {
        ""
    };
    let fingerprint = fingerprint(Path::new(path)).map_err(|error| {
        anyhow!(
            "{path}: this input cannot be read\n  cause: {error}\n  fix: name files or folders before `--`, and the program after it; other values go in --param{of_stacks}"
        )
    })?;
    Ok(Input { path: path.to_owned(), absolute_path: identity(Path::new(path)), fingerprint })
}

fn fingerprint(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Ok(String::new());
    }
    let (mut file, mut ends) = (File::open(path)?, Vec::new());
    for start in [0, metadata.len().saturating_sub(FINGERPRINTED_BYTES)] {
        file.seek(SeekFrom::Start(start))?;
        (&file).take(FINGERPRINTED_BYTES).read_to_end(&mut ends)?;
    }
    Ok(format!("{}:{:016x}", metadata.len(), xxhash_rust::xxh3::xxh3_64(&ends)))
}

/// By absolute path. Extensions tell the files of one folder apart, and parent folders the others.
fn distinct_names<'p>(paths: &[&'p str]) -> HashMap<&'p str, String> {
    let in_one_folder =
        paths.iter().copied().into_group_map_by(|path| (folder_and_name(path).0, stem(path)));
    let named = in_one_folder.into_values().flat_map(|rivals| {
        let with_extensions = |path: &'p str, count: usize| {
            let names =
                std::iter::successors(Some(folder_and_name(path).1), |own| without_extension(own))
                    .collect_vec();
            names[names.len().saturating_sub(count + 1)]
        };
        let count = (0..)
            .find(|&count| rivals.iter().map(|own| with_extensions(own, count)).all_unique())
            .unwrap_or(0);
        rivals.into_iter().map(move |path| (with_extensions(path, count), path))
    });
    let namesakes = named.into_group_map().into_iter().flat_map(|(name, rivals)| {
        let with_parents = move |path: &str, count: usize| {
            let parents = folder_and_name(path).0.rsplit('/').take(count).collect_vec();
            parents.into_iter().rev().filter(|own| !own.is_empty()).chain([name]).join("/")
        };
        let count = (0..)
            .find(|&count| rivals.iter().map(|own| with_parents(own, count)).all_unique())
            .unwrap_or(0);
        rivals.into_iter().map(move |path| (path, with_parents(path, count)))
    });
    namesakes
        .map(|(path, name)| (path, if name.is_empty() { path.to_owned() } else { name }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_as_long_as_tells_it_apart() {
        let expected = [
            ("/p/grid-1.5.cnf.xz", "grid-1.5"),
            ("/p/easy/x/a.cnf", "easy/x/a"),
            ("/p/hard/x/a.wcnf", "hard/x/a"),
            ("/a.cnf", "a"),
            ("/p/b.cnf.xz", "b.cnf"),
            ("/p/b.wcnf.xz", "b.wcnf"),
            ("/p/c", "c"),
            ("/p/c.gz", "c.gz"),
            ("/", "/"),
        ];
        let names = distinct_names(&expected.map(|own| own.0));
        assert_eq!(names, expected.map(|(path, name)| (path, name.to_owned())).into());
    }
}
