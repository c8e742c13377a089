// Applies Rust's rulings on single runs to a selection.

import { measureOf } from "page/compute/runs.js";

/**
 * A ruling may rest on other runs, as a fit does. If one of those is not selected, a question could
 * rule otherwise. The run's instance is then `unsettled`, and no figure may rest on it.
 * @param {Rulings} rulings
 * @param {Measure} measure
 * @param {Run[]} judgedRuns Those that the rulings were made for.
 * @param {Run[]} selectedRuns
 * @param {Set<Run>} inPartialSeries For a sweep, the runs whose series is not all selected.
 */
export function applyRulings(
  rulings,
  measure,
  judgedRuns,
  selectedRuns,
  inPartialSeries = new Set(),
) {
  const [byRun, selected] = [new Map(rulings), new Set(selectedRuns)];
  const absent = rulings.length > 0 ? judgedRuns.filter((run) => !selected.has(run)) : [];
  const partialInstances = new Set(absent.map((run) => run.instance));
  const partialRepeats = new Set(absent.map((run) => run.repeatsKey));
  /** @param {Run} run */
  function isSettled(run) {
    const basis = byRun.get(run.index)?.basis ?? "run";
    if (basis === "repeats") return !partialRepeats.has(run.repeatsKey);
    if (basis === "series") return !inPartialSeries.has(run);
    if (basis === "instance") return !partialInstances.has(run.instance);
    return basis === "run" || (basis === "all" && absent.length === 0);
  }
  const present = judgedRuns.filter((run) => selected.has(run));
  const unsettled = new Set(present.filter((run) => !isSettled(run)).map((run) => run.instance));
  const settled = present.filter((run) => !unsettled.has(run.instance));
  return {
    runs: settled.filter((run) => !byRun.get(run.index)?.left_out),
    leftOut: settled.flatMap((run) => {
      const reason = byRun.get(run.index)?.left_out;
      return reason ? [{ run, reason }] : [];
    }),
    unsettled: [...unsettled],
    /** @param {Run} run */
    valueOf: (run) => byRun.get(run.index)?.value ?? measureOf(measure, run),
  };
}
