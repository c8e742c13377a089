// The verdict on two sides, or what the script can say of them without a test.

import { unanswered } from "page/answers.js";
import { waitingNote } from "page/caveats.js";
import { command } from "page/commands.js";
import { count, factor, list } from "page/compute/format.js";
import { conclusion, lacking, notice } from "page/dom.js";
import { changedPairs } from "page/views/changed_answers.js";

/** @import { Compared } from "page/views/sides.js" */

const NAMED = 3;

/** @param {Outcome} outcome It is NaN without runs. */
const failureRate = ({ finished, unfinished }) =>
  unfinished.length / (finished + unfinished.length);

/** @param {Compared} chosen */
const nounOf = ({ clocks }) =>
  clocks[0]?.pairs.some((pair) => pair.name !== pair.instance) ? "pair" : "instance";

/** @param {{name: string}[]} pairs */
const namesOf = (pairs) =>
  list(
    pairs.map(({ name }) => `\`${name}\``),
    NAMED,
  );

/**
 * What matters more than any ratio: changed answers, and then the pairs that finish less often.
 * @type {(chosen: Compared, selected: Selected) => {claim: string, figure: Conclusion["figures"][0]}[]}
 */
export function urgentFindings(chosen, selected) {
  const [[base, next], noun] = [chosen.sides, nounOf(chosen)];
  const changed = changedPairs(chosen, selected);
  const failing = (chosen.clocks[0]?.pairs ?? []).filter(
    ({ outcomes }) => failureRate(outcomes[1]) > failureRate(outcomes[0]),
  );
  const doubt = changed.some((pair) => pair.isJudged) ? "" : "may have ";
  const findings = [
    changed.length > 0 && {
      claim: `The answer ${doubt}changed on ${count(changed.length, noun)}`,
      figure: { label: "changed answers", text: namesOf(changed) },
    },
    failing.length > 0 && {
      claim: `\`${next.name}\` fails or times out more often than \`${base.name}\` on ${count(failing.length, noun)}`,
      figure: { label: "failing more often", text: namesOf(failing) },
    },
  ];
  return findings.filter((finding) => finding !== false);
}

/**
 * What the script can compute exactly.
 * @type {(chosen: Compared) => Conclusion["figures"]}
 */
function untestedFigures(chosen) {
  const { sides, clocks } = chosen;
  if (clocks.length === 0 || clocks[0].counted.unsettled.length > 0) return [];
  const [{ pairs }] = clocks;
  const finished = sides.map(({ name }, side) => {
    const finishing = pairs.filter(({ outcomes }) => outcomes[side].finished > 0);
    return `\`${name}\` ${finishing.length}`;
  });
  const ratios = clocks.map(({ measure, total }) => ({
    label: measure.words,
    text: total
      ? `${factor(total.ratio)} on the ${count(total.n, nounOf(chosen))} that both finished, which may be noise`
      : "the page has no ratio for these runs",
  }));
  const unrun = sides.flatMap(({ name }, side) => {
    const absent = pairs.filter(({ outcomes }) => Number.isNaN(failureRate(outcomes[side])));
    return absent.length > 0 ? `; \`${name}\` has no run that counts on ${absent.length}` : [];
  });
  const counts = `${finished.reverse().join(", ")}, of ${pairs.length}${unrun.join("")}`;
  const waiting = clocks.flatMap(
    ({ measure, counted }) => waitingNote(measure, counted.runs) || [],
  );
  return [
    ...ratios,
    { label: "finished", text: counts },
    ...waiting.map((text) => ({ label: "waiting", text })),
  ];
}

/**
 * The verdict on the selected runs, or else the figures that need no test.
 * @type {(chosen: Compared, selected: Selected) => Child[]}
 */
export function verdict(chosen, selected) {
  const { comparison, answer, words } = chosen;
  if (answer?.error) return [lacking(answer.error)];
  if (answer) return [answer.lead && conclusion(answer.lead, { id: "verdict" })];
  const findings = urgentFindings(chosen, selected);
  const lead = {
    headline: findings[0]?.claim ?? "No test for these runs",
    figures: [...findings.map(({ figure }) => figure), ...untestedFigures(chosen)],
    next: null,
  };
  const hint =
    "To stay small, the page has no test of this pair. With the database, this gives it: ";
  return [
    conclusion(lead, { id: "verdict" }),
    ...(comparison
      ? unanswered(comparison.functions, selected, "test")
      : [notice(hint, command(words, selected))]),
  ];
}
