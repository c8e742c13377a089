//! The values of `record`'s flags.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::campaign::factors;
use crate::campaign::run::NAMES_OF_RUN;
use crate::campaign::secrets::mask_recorded_run;
use crate::profile::report::Tags;

/// Placeholders, and the tags that `record` gives every run.
const RESERVED: [&str; 19] = [
    "race_standing",
    "race_result",
    "race_skipped",
    "input",
    "answer",
    "input_hash",
    "allowed_cpus",
    "host",
    "cpu",
    "command",
    "command_template",
    "program_hash",
    "profiler",
    "started",
    "other_load",
    "timeout",
    "memory_limit",
    "exit_code",
    "signal",
];

pub type Factor = (String, Vec<String>);

/// `NAME=V1,V2`, where `\,` is a comma within a value.
pub fn factor(text: &str) -> Result<Factor, String> {
    let (name, values) = text.split_once('=').ok_or("expected NAME=V1,V2, as in threads=1,4")?;
    let name = name.trim();
    if !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        || !name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
    {
        return Err("a factor's name is a letter, then letters, digits, _, - or .".into());
    }
    check_free(name)?;
    let values = values.replace("\\,", "\0");
    let values = values.split(',').map(|value| value.trim().replace('\0', ",")).collect_vec();
    match values.iter().find(|value| factors::of(&format!("{name}={value}")).len() > 1) {
        Some(value) => {
            Err(format!("`{value}` would read as two factors in a config's name; give two --param"))
        }
        None => Ok((name.to_owned(), values)),
    }
}

fn check_free(name: &str) -> Result<(), String> {
    match RESERVED.iter().chain(&NAMES_OF_RUN).any(|taken| taken.eq_ignore_ascii_case(name)) {
        true => {
            Err(format!("every run has its own `{name}`; take another name, such as {name}_arg"))
        }
        false => Ok(()),
    }
}

/// The tags of `--tag`, with their secrets masked.
pub fn tags(given: Vec<(String, String)>, factors: &[Factor]) -> Result<Tags, String> {
    let given = given.into_iter().unique().collect_vec();
    given.iter().try_for_each(|(name, _)| check_free(name))?;
    let names = given.iter().map(|(name, _)| name).chain(factors.iter().map(|(name, _)| name));
    if let Some(name) = names.duplicates_by(|name| name.to_lowercase()).next() {
        return Err(format!("`{name}` is given twice, by --tag or --param; drop one"));
    }
    let mut tags = Tags::from_iter(given);
    mask_recorded_run(&mut String::new(), &mut tags);
    Ok(tags)
}

/// Joins the values of factors that have the same name.
pub fn merged(given: Vec<Factor>) -> Result<Vec<Factor>, String> {
    let mut merged: IndexMap<String, IndexSet<String>> = IndexMap::new();
    given.into_iter().for_each(|(name, values)| merged.entry(name).or_default().extend(values));
    if let Some(name) = merged.keys().duplicates_by(|name| name.to_lowercase()).next() {
        return Err(format!("--param names `{name}` twice, in different letter case"));
    }
    Ok(merged.into_iter().map(|(name, values)| (name, values.into_iter().collect())).collect())
}

/// Every unit is a power of 1,024, as in Slurm.
pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let prefix = unit.trim_end_matches('B').trim_end_matches('I');
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == prefix);
    let number = number.trim().parse::<f64>().ok();
    let bytes = number.zip(power).map(|(number, power)| number * 1024_f64.powi(power as i32));
    // No program starts in less, so such a number was meant in another unit.
    let bytes = bytes.filter(|bytes| (1_048_576.0..1e18).contains(bytes));
    bytes.map(|bytes| bytes as u64).ok_or("expected a size of at least 1M, such as 300M or 1.5G")
}

/// `-p short` and `--time=9 --mem=1G` are two arguments, and `--comment=a b` is one.
pub fn sbatch_words(text: &str) -> Vec<String> {
    match shlex::split(text).as_deref() {
        Some(words @ [first, second, ..]) if !first.contains('=') || second.starts_with('-') => {
            words.to_vec()
        }
        _ => vec![text.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_users_type_them() {
        for text in ["1.5G", "1536m", "1536 MB", "1.5GiB", "1610612736"] {
            assert_eq!(bytes(text), Ok(3 << 29), "{text}");
        }
        assert!(["300", "-1G", "G", "3X", "1e99G", "NaN"].iter().all(|text| bytes(text).is_err()));
    }

    #[test]
    fn only_several_flags_for_sbatch_are_split() {
        assert_eq!(sbatch_words("-p short"), ["-p", "short"]);
        assert_eq!(sbatch_words("--time=9 -J 'a b'"), ["--time=9", "-J", "a b"]);
        assert_eq!(sbatch_words("--comment=a b"), ["--comment=a b"]);
    }
}
