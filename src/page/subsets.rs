//! The selections that people make, for which a page has Rust's answers.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::notes::Notes;
use crate::analysis::selection::features::Feature;
use crate::analysis::selection::instances::Instance;
use crate::analysis::selection::{Selection, families};
use crate::analysis::shares::feature_groups::partition;
use crate::answer::Cell;
use crate::sql::columns::Kind;
use crate::sql::fields::Field;

/// As in `compare --per FEATURE`.
const QUANTILES: usize = 4;
/// The script lists the values of a number that has no more than this, so each can be selected.
const FEW_VALUES: usize = 12;
const MAX_SUBSETS: usize = 1000;

/// The runs with one value, or one range of values, of a field.
#[derive(Serialize)]
pub struct Subset {
    /// A position in the page's fields.
    pub field: usize,
    /// The first and the last value, as positions in the field's texts.
    codes: [i32; 2],
    /// Their positions, in order.
    #[serde(skip)]
    pub runs: Vec<usize>,
}

/// The families come first, then the factors, the configs, and the features with the fewest subsets.
pub fn list(selection: &Selection, fields: &[Field]) -> Result<Vec<Subset>> {
    let instances = Instance::group(&selection.all_runs());
    let family = families::find(selection, &instances, None, &mut Notes::default())?;
    let order = |field: &Field| match field.kind {
        Kind::Feature if family.as_ref().is_some_and(|family| family.name == field.name) => Some(0),
        _ if field.is_factor => Some(1),
        Kind::Run if field.name == "config" => Some(2),
        Kind::Feature => Some(3),
        _ => None,
    };
    let by_field = fields
        .iter()
        .enumerate()
        .filter_map(|(position, field)| Some((order(field)?, position, ranges(selection, field))));
    let sorted = by_field.sorted_by_key(|(order, _, ranges)| (*order, ranges.len()));
    let subsets = sorted.flat_map(|(_, field, ranges)| {
        ranges.into_iter().map(move |codes @ [low, high]| {
            let runs = fields[field].codes.iter().positions(|code| (low..=high).contains(code));
            Subset { field, codes, runs: runs.collect() }
        })
    });
    Ok(subsets
        .filter(|subset| subset.runs.len() < selection.runs.len())
        .take(MAX_SUBSETS)
        .collect())
}

fn ranges(selection: &Selection, field: &Field) -> Vec<[i32; 2]> {
    let each_value = (0..field.texts.len() as i32).map(|code| [code; 2]);
    if field.numbers.is_none() || field.is_factor {
        return each_value.collect();
    }
    // The codes are in order of value, so they have the same quantiles.
    let by_run = selection.runs.iter().map(|run| &run.key.instance).zip(&field.codes);
    let codes = by_run.dedup().map(|(_, &code)| code).filter(|code| *code >= 0).collect_vec();
    let values = codes.iter().map(|&code| Cell::Integer(code.into())).collect();
    let feature = Feature { name: field.name.clone(), is_factor: false, values };
    let quantiles = partition(&feature, QUANTILES).into_iter();
    let quantiles = quantiles.map(|(_, cases)| [codes[cases[0]], codes[cases[cases.len() - 1]]]);
    quantiles.chain(each_value.filter(|_| field.texts.len() <= FEW_VALUES)).unique().collect()
}
