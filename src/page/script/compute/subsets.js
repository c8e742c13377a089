// Finds the answer that Rust computed for exactly the selected runs.

import { codeOf } from "page/compute/runs.js";

/**
 * Any filters that select the runs of a subset get its answer.
 * @param {Question} question
 * @param {Pick<Data, "subsets" | "fields">} campaign
 * @param {Run[]} relevantRuns Only these can change the answer.
 * @param {Set<Run>} selectedRuns
 */
export const findAnswer = ({ answers }, { subsets, fields }, relevantRuns, selectedRuns) =>
  answers.find(({ subset }) => {
    if (subset === null) return relevantRuns.every((run) => selectedRuns.has(run));
    const { field, codes } = subsets[subset];
    return relevantRuns.every((run) => {
      const code = codeOf(fields[field], run);
      return (code >= codes[0] && code <= codes[1]) === selectedRuns.has(run);
    });
  });
