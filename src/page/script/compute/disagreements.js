// The instances on which configs give different answers, as in `analysis/selection/answers.rs`.

import { groupBy, unique } from "page/compute/lists.js";

/** @param {Run[]} runs */
const answersOf = (runs) => unique(runs.map((run) => run.answer));

/**
 * Where a config gives an answer that another config never gives.
 * @param {Run[]} runs
 */
export function disagreements(runs) {
  if (runs.every((run) => run.answer === null)) return [];
  const finished = runs.filter((run) => run.isFinished);
  return [...groupBy(finished, (run) => run.instance)].flatMap(([instance, members]) => {
    const answerCount = answersOf(members).length;
    if (answerCount < 2) return [];
    const byConfig = [...groupBy(members, (run) => run.config).values()];
    if (byConfig.every((repeats) => answersOf(repeats).length === answerCount)) return [];
    const byAnswer = [...groupBy(members, (run) => run.answer).values()];
    const usual = byAnswer.find((alike) => 2 * alike.length > members.length) ?? [];
    return {
      instance,
      /** The first run that gives each answer. */
      examples: byAnswer.map(([first]) => first),
      /** The runs that differ from the majority, or all of them if there is none. */
      doubtful: byAnswer.filter((alike) => alike !== usual).flat(),
    };
  });
}
