//! The standings that races have left on their runs.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::selection::Selection;
use crate::campaign::race::{Placing, STANDING_TAG, Scoring};

#[derive(Serialize)]
pub struct Race {
    pub scoring: Scoring,
    /// Each config, best first.
    pub standings: Vec<(String, Placing)>,
}

/// The races in which a selected config took part. A race is left out if a config has lost its mark, as
/// to a later race.
pub fn stored(selection: &Selection) -> Result<Vec<Race>> {
    let marks = selection.source.snapshot.tags_of_stored_runs(&[STANDING_TAG])?;
    let placings = marks.into_iter().filter_map(|(run, tags)| {
        Some((run.config, serde_json::from_str::<Placing>(tags.get(STANDING_TAG)?).ok()?))
    });
    let by_race = placings.into_group_map_by(|(_, placing)| placing.scoring.id.clone());
    let races =
        by_race.into_iter().sorted_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, mut standings)| {
            standings.sort_by_key(|(_, placing)| placing.place);
            Race { scoring: standings[0].1.scoring.clone(), standings }
        });
    let is_wanted = |Race { scoring, standings }: &Race| {
        standings.iter().map(|(_, placing)| placing.place).eq(1..=scoring.configs)
            && standings.iter().any(|(config, _)| selection.configs().contains(&config.as_str()))
    };
    Ok(races.filter(is_wanted).collect())
}
