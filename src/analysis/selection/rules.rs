//! The rules that decide which runs count. Every question, `gate` and the page start from
//! [`for_shares`], [`for_counters`] or [`for_measures`], and get the runs that count and those that
//! were left out, each with its reason.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::Hash;

use anyhow::{Result, bail};
use foldhash::HashMap;
use itertools::Itertools;

use super::axes::Axis;
use super::measure::Measure;
use super::ranks;
use super::repeats::repeats;
use crate::analysis::notes::{Note, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::source::conditions::Conditions;
use crate::analysis::terms::{Difference, LeftOutRuns, Reason};
use crate::campaign::outcome::Outcome;
use crate::campaign::run::Run;
use crate::campaign::{factors, inputs};
use crate::profile::metric::WALL_TIME;
use crate::profile::report::PROFILER_TAG;

/// A shell's exit codes for SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
const CRASHES: [i64; 5] = [132, 134, 135, 136, 139];

pub struct Counted<'r> {
    /// In order of instance, as they were given.
    pub runs: Vec<&'r Run>,
    /// Each with the reason of the first rule that it breaks.
    pub left_out: Vec<(&'r Run, Reason)>,
}

/// For means of shares. Timeouts count, since they did the program's usual work until they stopped.
pub fn for_shares<'r>(runs: &[&'r Run], needs_stacks: bool) -> Counted<'r> {
    Counted::all(runs)
        .keep(Run::is_sampled, |_| Reason::NoSamples)
        .showing_inlined_code()
        .keep(|run| run.has_stacks || !needs_stacks, |_| Reason::NoStacks)
        .without_partial_shares()
        .of_one_event()
}

/// For means of the shares of source lines.
pub fn for_lines<'r>(runs: &[&'r Run], ids_with_lines: &HashSet<i64>) -> Counted<'r> {
    let has_lines = |run: &Run| ids_with_lines.contains(&run.id);
    Counted::all(runs)
        .keep(has_lines, |_| Reason::NoLines)
        .showing_inlined_code()
        .without_partial_shares()
        .of_one_event()
}

/// For a function's source. A line with the code that is inlined there is not averaged with a line
/// without that code.
pub fn for_annotation<'r>(
    runs: &[&'r Run],
    ids_with_lines: &HashSet<i64>,
    ids_with_nested_lines: &HashSet<i64>,
) -> Counted<'r> {
    let (counted, is_nested) =
        (for_lines(runs, ids_with_lines), |run: &Run| ids_with_nested_lines.contains(&run.id));
    let is_any_nested = counted.runs.iter().any(|run| is_nested(run));
    counted.keep(|run| is_nested(run) || !is_any_nested, |_| Reason::NoInlinedCode)
}

/// For sums of events and times.
pub fn for_counters<'r>(runs: &[&'r Run]) -> Counted<'r> {
    Counted::all(runs).showing_inlined_code().without_partial_shares()
}

/// For setting the times or other measures of runs against each other. Unfinished runs count.
pub fn for_measures<'r>(runs: &[&'r Run], conditions: &Conditions) -> Counted<'r> {
    Counted::all(runs).keep(|run| !run.is_pending(), |_| Reason::Pending).alike(conditions)
}

/// The runs that count in the total of a comparison, but cannot count for its functions.
pub fn only_in_total(runs: &[&Run]) -> Option<LeftOutRuns> {
    Counted::all(runs).showing_inlined_code().left_out_by_reason().pop()
}

/// The order in which [`for_shares`] prefers runs, the lowest tier first. The page's script chooses by
/// it, except that between two events other than time it counts the selected runs again.
pub fn share_tiers(runs: &[Run]) -> Vec<usize> {
    let sampled = runs.iter().filter(|run| run.is_sampled()).collect_vec();
    let events = events_by_preference(&sampled);
    let tier = |run: &Run| {
        let event = events.iter().position(|event| *event == event_of(run));
        let tier = usize::from(has_partial_shares(run)) * events.len() + event.unwrap_or(0);
        2 * tier + usize::from(run.is_dropped)
    };
    runs.iter().map(tier).collect()
}

/// Refuses a status that is in no class, since it could mean success or failure.
pub fn require_known_outcomes(runs: &[&Run]) -> Result<()> {
    let unknown = runs.iter().filter(|run| run.outcome == Outcome::Unknown);
    let statuses = unknown.map(|run| run.status.clone()).unique().sorted().collect_vec();
    if !statuses.is_empty() {
        bail!(Refusal::UnknownStatuses(statuses));
    }
    Ok(())
}

/// Its profile is of only the program's start, or of only some ranks.
pub fn has_partial_shares(run: &Run) -> bool {
    has_crashed(run) || run.lacks_ranks
}

pub fn has_crashed(run: &Run) -> bool {
    matches!(run.outcome, Outcome::Failed | Outcome::Memout)
}

pub fn has_timed_out(run: &Run) -> bool {
    run.outcome == Outcome::Timeout
}

/// Whether a run has shares at all.
pub fn has_shares(run: &Run, needs_stacks: bool) -> bool {
    run.is_sampled() && !run.hides_inlined_code && (run.has_stacks || !needs_stacks)
}

/// What a run's shares are of. `None` is CPU time or cycles.
fn event_of(run: &Run) -> Option<&str> {
    if run.is_weighed_by_wall_time() {
        return Some(WALL_TIME);
    }
    (!run.is_timed() && !run.is_weighed_like_time()).then_some(&run.weight_metric)
}

/// CPU time comes first, then wall time, and then the event of the most runs.
fn events_by_preference<'r>(runs: &[&'r Run]) -> Vec<Option<&'r str>> {
    let by_metric = runs.chunk_by(|a, b| a.weight_metric == b.weight_metric);
    let counts = by_metric.map(|runs| (event_of(runs[0]), runs.len())).into_grouping_map().sum();
    let sorted = counts.into_iter().sorted_by_key(|&(event, runs)| {
        (event.is_some(), event != Some(WALL_TIME), Reverse(runs), event)
    });
    sorted.map(|(event, _)| event).collect()
}

fn status(run: &Run) -> Reason {
    Reason::Status(run.status.clone())
}

impl<'r> Counted<'r> {
    pub fn all(runs: &[&'r Run]) -> Self {
        Self { runs: runs.to_vec(), left_out: Vec::new() }
    }

    pub fn keep(mut self, counts: impl Fn(&Run) -> bool, reason: impl Fn(&Run) -> Reason) -> Self {
        let left_out = self.runs.extract_if(.., |run| !counts(run));
        self.left_out.extend(left_out.map(|run| (run, reason(run))));
        self
    }

    /// Leaves out the runs that `unlike` finds among those of one instance.
    fn keep_by_instance(
        self,
        difference: Difference,
        unlike: impl Fn(&[&'r Run]) -> Vec<i64>,
    ) -> Self {
        let instances = self.runs.chunk_by(|a, b| a.key.instance == b.key.instance);
        let ids: HashSet<i64> = instances.filter(|runs| runs.len() > 1).flat_map(unlike).collect();
        self.keep(|run| ids.is_empty() || !ids.contains(&run.id), |_| Reason::Unlike(difference))
    }

    /// A run that crashed shows only how the program starts. If all did, that is what there is to see.
    fn without_partial_shares(self) -> Self {
        let are_all_partial = self.runs.iter().all(|run| has_partial_shares(run));
        self.keep(
            |run| are_all_partial || !has_partial_shares(run),
            |run| {
                if has_crashed(run) { status(run) } else { Reason::Unlike(Difference::FewerRanks) }
            },
        )
    }

    /// For pooling configs. One that a race dropped would make its few instances look unlike the others.
    pub fn without_dropped_configs(self) -> Self {
        let are_all_dropped = self.runs.iter().all(|run| run.is_dropped);
        self.keep(|run| are_all_dropped || !run.is_dropped, |_| Reason::DroppedConfig)
    }

    fn of_one_event(self) -> Self {
        let [event, _, ..] = events_by_preference(&self.runs)[..] else { return self };
        self.keep(|run| event_of(run) == event, |run| Reason::OtherEvent(run.weight_metric.clone()))
    }

    /// Keeps the runs that are whole and current, and that read the same input as the others of their
    /// instance. That is the input of the most configs, else the latest.
    pub fn alike(self, conditions: &Conditions) -> Self {
        let other_input = |runs: &[&Run]| {
            let hashed =
                runs.iter().filter_map(|run| Some((*run, conditions.input_hashes.get(&run.id)?)));
            let hashed = hashed.sorted_by_key(|(run, _)| Reverse(run.id)).collect_vec();
            let configs_with = |hash: &str| {
                let same = hashed.iter().filter(|(_, other)| !inputs::differ(hash, other));
                same.map(|(run, _)| &run.key.config).unique().count()
            };
            let hashes = hashed.iter().map(|(_, hash)| *hash).unique().collect_vec();
            let commonest = hashes.iter().min_by_key(|hash| Reverse(configs_with(hash)));
            let usual = commonest.and_then(|commonest| {
                inputs::most_exact(hashes.iter().filter(|hash| !inputs::differ(commonest, hash)))
            });
            let others = hashed
                .iter()
                .filter(|(_, hash)| usual.is_some_and(|usual| inputs::differ(usual, hash)));
            others.map(|(run, _)| run.id).collect()
        };
        // Each profiler of wall time has its own overhead, and py-spy counts idle threads only with --waits.
        let other_profiler = |runs: &[&Run]| {
            let is_factor = |run: &Run| factors::value(&run.key.config, PROFILER_TAG).is_some();
            let of_wall_time =
                runs.iter().filter(|run| run.is_weighed_by_wall_time() && !is_factor(run));
            let known =
                of_wall_time.filter_map(|run| Some((conditions.profilers.get(&run.id)?, run.id)));
            let by_profiler = known.into_group_map().into_values();
            let commonest_last = by_profiler.sorted_by_key(|ids| (ids.len(), ids[0]));
            commonest_last.dropping_back(1).flatten().collect()
        };
        let may_be_meant = ranks::is_usual_fraction(&self.runs, conditions);
        let has_crash_code = |run: &Run| run.exit_code.is_some_and(|code| CRASHES.contains(&code));
        self.keep(|run| !run.is_stale, |_| Reason::Unlike(Difference::Stale))
            .keep(
                |run| !(run.is_finished() && has_crash_code(run)),
                |_| Reason::Unlike(Difference::CrashCode),
            )
            .keep_by_instance(Difference::OtherInput, other_input)
            .keep_by_instance(Difference::OtherProfiler, other_profiler)
            // A run that did not finish loses ranks for that reason, and must still count as unfinished.
            .keep(
                |run| !run.lacks_ranks || !run.is_finished(),
                |_| Reason::Unlike(Difference::FewerRanks),
            )
            .keep_by_instance(Difference::FewerRanks, |runs| {
                ranks::too_few(runs, conditions, &may_be_meant)
            })
    }

    /// For the two sides of a comparison. `others` gives the factors that a pair shares.
    pub fn with_equal_ranks<K: Hash + Eq>(
        self,
        conditions: &Conditions,
        others: impl Fn(&'r Run) -> K,
    ) -> Self {
        if self.runs.iter().map(|run| run.ranks).all_equal() {
            return self;
        }
        self.keep_by_instance(Difference::FewerRanks, |runs| {
            let pairs = runs.iter().copied().into_group_map_by(|run| others(run));
            pairs.values().flat_map(|runs| ranks::too_few(runs, conditions, |_, _| false)).collect()
        })
    }

    /// For charging timeouts. One says nothing against a run of another config that was allowed more
    /// time and used it. A limit of `enough` seconds or more is always fair.
    pub fn with_fair_limits(self, conditions: &Conditions, enough: Option<f64>) -> Self {
        let limit = |run: &Run| conditions.time_limits.get(&run.id).copied();
        if self.runs.iter().map(|run| limit(run)).all_equal() {
            return self;
        }
        let outlasts = |other: &Run, seconds: f64| {
            let listed = conditions.listed_elapsed_times.get(&other.id).copied();
            let elapsed = other.elapsed_time.or(listed);
            let time = elapsed.or(other.cpu_time).filter(|_| other.is_finished());
            let has_longer_limit = match limit(other) {
                Some(limit) => limit > seconds,
                None => other.is_finished() && elapsed > Some(seconds),
            };
            has_longer_limit && !has_crashed(other) && time.is_none_or(|time| time > seconds)
        };
        self.keep_by_instance(Difference::ShorterLimit, |runs| {
            let is_unfair = |run: &&&Run| {
                let seconds =
                    limit(run).filter(|seconds| enough.is_none_or(|enough| *seconds < enough));
                let mut rivals = runs.iter().filter(|other| other.key.config != run.key.config);
                seconds.is_some_and(|seconds| rivals.any(|other| outlasts(other, seconds)))
            };
            runs.iter()
                .filter(|run| has_timed_out(run))
                .filter(is_unfair)
                .map(|run| run.id)
                .collect()
        })
    }

    /// For the noise between repeats: those on the commonest CPU model of each instance and config.
    pub fn on_one_model<M: Ord + Hash + Copy>(self, model: impl Fn(&Run) -> M) -> Self {
        let others = repeats(&self.runs).flat_map(|runs| {
            let counts = runs.iter().map(|run| model(run)).counts();
            let usual = counts.into_iter().max_by_key(|&(model, runs)| (runs, model));
            let is_other = |run: &&&Run| usual.is_some_and(|(usual, _)| model(run) != usual);
            runs.iter().filter(is_other).map(|run| run.id).collect_vec()
        });
        let others: HashSet<i64> = others.collect();
        self.keep(|run| !others.contains(&run.id), |_| Reason::OtherModel)
    }

    /// Under `--by inline`, a host without its inlined code is not set against a host with it.
    fn showing_inlined_code(self) -> Self {
        self.keep(|run| !run.hides_inlined_code, |_| Reason::NoInlinedCode)
    }

    /// Keeps the runs that have a counterpart on the other side. `others` gives the factors that a pair
    /// shares.
    pub fn on_both_sides<K: Hash + Eq>(
        self,
        is_of_base: impl Fn(&Run) -> bool,
        others: impl Fn(&Run) -> K,
    ) -> Self {
        let key = |run: &Run, is_base: bool| (run.key.instance.clone(), others(run), is_base);
        let sides: HashSet<_> = self.runs.iter().map(|run| key(run, is_of_base(run))).collect();
        self.keep(|run| sides.contains(&key(run, !is_of_base(run))), |_| Reason::NotOnBothSides)
    }

    pub fn tagged(self, tag: &Axis) -> Self {
        self.keep(|run| tag.text(run).is_some(), |_| Reason::NoTag(tag.name.clone()))
    }

    pub fn finished(self) -> Self {
        self.keep(Run::is_finished, status)
    }

    /// Finished runs, and timeouts whose value is a lower bound.
    pub fn finished_or_bounded(self, measure: &Measure) -> Self {
        self.keep(|run| run.is_finished() || measure.lower_bound(run).is_some(), status)
    }

    /// Of the finished runs, those that have a value.
    pub fn with_value(self, measure: &Measure) -> Self {
        let counts = |run: &Run| !run.is_finished() || measure.of(run).is_some();
        self.keep(counts, |run| measure.why_no_value(run))
    }

    /// The same for ratios, which a negative value would reverse.
    pub fn with_positive_value_or_zero(self, measure: &Measure) -> Self {
        let counts = |run: &Run| !run.is_finished() || measure.positive_or_zero(run).is_some();
        self.with_value(measure).keep(counts, |_| Reason::NotPositive(measure.display_name()))
    }

    /// The same for logarithms within instances. An instance that is always 0 shows no effect. If only
    /// some of its runs are 0, leaving those out would hide the largest effect, so it refuses.
    pub fn with_logarithms(self, measure: &Measure) -> Result<Self> {
        let counted = self.with_positive_value_or_zero(measure);
        let finished = counted.runs.iter().filter(|run| run.is_finished()).collect_vec();
        let instances = finished.chunk_by(|a, b| a.key.instance == b.key.instance);
        let mixed =
            instances.filter(|runs| !runs.iter().map(|run| measure.is_zero(run)).all_equal());
        let mixed = mixed.map(|runs| runs[0].key.instance.clone()).collect_vec();
        if !mixed.is_empty() {
            bail!(Refusal::ZeroHasNoLogarithm(measure.display_name(), mixed));
        }
        let counts = |run: &Run| !run.is_finished() || !measure.is_zero(run);
        Ok(counted.keep(counts, |_| Reason::NotPositive(measure.display_name())))
    }

    /// For setting instances against each other, which must then pool the same configs. `setting`
    /// gives what a run's config has besides what is being tested.
    pub fn on_same_configs<K: Hash + Ord + Clone>(self, setting: impl Fn(&Run) -> K) -> Self {
        if self.runs.iter().map(|run| &run.key.config).all_equal() {
            return self;
        }
        let cells = self.runs.iter().map(|run| (run.key.instance.as_str(), setting(run)));
        let block = largest_block(cells.collect());
        self.keep(
            |run| block.contains(&(&run.key.instance, setting(run))),
            |_| Reason::OtherConfigs,
        )
    }

    fn left_out_by_reason(&self) -> Vec<LeftOutRuns> {
        let named =
            self.left_out.iter().map(|(run, reason)| (reason.clone(), run.key.instance.clone()));
        let by_reason = named.into_group_map().into_iter().sorted();
        by_reason.map(|(reason, instances)| LeftOutRuns { reason, instances }).collect()
    }

    /// The runs that count. It notes those left out.
    pub fn noted(self, notes: &mut Notes) -> Vec<&'r Run> {
        notes.extend(self.left_out_by_reason().into_iter().map(Note::LeftOut));
        self.runs
    }

    /// The same, but it refuses unless one of them finished.
    pub fn require(self, measure: &Measure, notes: &mut Notes) -> Result<Vec<&'r Run>> {
        if !self.runs.iter().any(|run| run.is_finished()) {
            bail!(Refusal::NoMeasuredRuns(
                measure.display_name(),
                self.finished().left_out_by_reason()
            ));
        }
        Ok(self.noted(notes))
    }
}

/// The most cells of a grid that form whole rows under the same columns. The columns are taken in order
/// of how many rows have them.
pub fn largest_block<Row: Hash + Eq + Clone, Column: Hash + Ord + Clone>(
    mut cells: HashSet<(Row, Column)>,
) -> HashSet<(Row, Column)> {
    let rows_by_column = cells.iter().map(|(row, column)| (column, row)).into_group_map();
    let columns =
        rows_by_column.iter().sorted_by_key(|(column, rows)| (Reverse(rows.len()), **column));
    // How many of the first columns each row has, and the size and the width of the best block.
    let (mut widths, mut positions, mut best) = (HashMap::default(), HashMap::default(), (0, 0));
    for (position, (column, rows)) in columns.enumerate() {
        let mut whole_rows = 0;
        for row in rows {
            let width: &mut usize = widths.entry((*row).clone()).or_default();
            *width += usize::from(*width == position);
            whole_rows += usize::from(*width > position);
        }
        positions.insert((*column).clone(), position);
        if whole_rows * (position + 1) > best.0 {
            best = (whole_rows * (position + 1), position + 1);
        }
    }
    cells.retain(|(row, column)| widths[row] >= best.1 && positions[column] < best.1);
    cells
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::runs;

    fn instances(counted: &Counted<'_>) -> String {
        counted.runs.iter().map(|run| &run.key.instance).join(" ")
    }

    #[test]
    fn shares_leave_out_crashes_and_other_events_unless_nothing_else_is_selected() {
        let mut runs = runs(&[
            ("a", "x", "ok", 2.0),
            ("b", "x", "timeout", 9.0),
            ("c", "x", "failed", 0.1),
            ("d", "x", "ok", 5.0),
        ]);
        runs[3].weight_metric = "cache-misses".into();
        let counted = |positions: &[usize]| {
            instances(&for_shares(&positions.iter().map(|run| &runs[*run]).collect_vec(), false))
        };
        assert_eq!([counted(&[0, 1, 2, 3]), counted(&[2, 3]), counted(&[2])], ["a b", "d", "c"]);
        assert_eq!(share_tiers(&runs), [0, 0, 4, 2]);
    }

    #[test]
    fn a_block_drops_a_rare_column_or_an_incomplete_row() {
        let block = |cells: &str| {
            let cells = cells.split(' ').map(|cell| cell.split_at(1)).collect();
            largest_block(cells)
                .into_iter()
                .map(|(row, column)| [row, column].concat())
                .sorted()
                .join(" ")
        };
        assert_eq!(block("a1 b1 c1 a2"), "a1 b1 c1");
        assert_eq!(block("a1 b1 c1 a2 b2"), "a1 a2 b1 b2");
    }
}
