// One config against another.

import { answerFor, answerSection } from "page/answers.js";
import { countingNotes } from "page/caveats.js";
import { data } from "page/data.js";
import { controls, html, lacking, named, notes, section } from "page/dom.js";
import { link } from "page/links.js";
import { timing } from "page/selected.js";
import { cactus } from "page/views/cactus.js";
import { changedAnswers, changedPairs } from "page/views/changed_answers.js";
import { byFeature, byFunction, byInstance, rivals } from "page/views/compare_tables.js";
import { historySection } from "page/views/history.js";
import { outcomeRefusal } from "page/views/outcome_filter.js";
import { raceSections } from "page/views/race.js";
import { scatter, unfinishedPairs } from "page/views/scatter.js";
import { ONE_CONFIG, ONE_SELECTED, chosenSides } from "page/views/sides.js";
import { verdict } from "page/views/verdict.js";

/** @param {Side} side */
const sideName = (side) => html("code", {}, named(side.name));

/** @param {Selected} selected */
export function compareView(selected) {
  const [{ comparisons }, { clock, solved }] = [data, timing()];
  if (!comparisons) return [section("compare", "Comparison", lacking(ONE_CONFIG))];
  const refusal = outcomeRefusal(selected);
  if (refusal) return [section("compare", "Comparison", refusal)];
  const chosen = chosenSides(comparisons, selected);
  if (!chosen) return [section("compare", "Comparison", lacking(ONE_SELECTED))];
  const { sides, runs, others, comparison, clocks } = chosen;
  const measured = clocks.find(({ measure }) => measure.words === clock?.words) ?? clocks.at(0);
  const pairs = measured?.pairs ?? [];
  const [base, next] = sides;
  const verdicts = comparison && answerFor(comparison.instances, selected, runs);
  const figures = [
    measured &&
      (pairs.length > 0 || measured.counted.unsettled.length === 0) &&
      scatter(
        sides,
        measured,
        clocks.find((other) => other !== measured),
        verdicts,
        changedPairs(chosen, selected),
      ),
    cactus(sides.concat(others.filter((side) => side !== next)), measured?.measure, selected.runs),
  ];
  const difference = { view: "flame", base: base.name, new: next.name, mode: "difference" };
  const hasStacks = data.profiles.stacks.error === null;
  return [
    ...raceSections(selected),
    section(
      "compare",
      [sideName(next), " against ", sideName(base)],
      controls(chosen.choices, hasStacks && link(difference, "Differential flame graph")),
      notes(chosen.warnings),
      verdict(chosen, selected),
      html("div", { class: "figures" }, figures),
      measured && notes(countingNotes(measured.counted)),
    ),
    changedAnswers(chosen, selected),
    byFunction(chosen, selected),
    byFeature(chosen, selected),
    byInstance(chosen, selected),
    unfinishedPairs(pairs),
    others.length > 1 &&
      section(
        "rivals",
        ["Every config against ", sideName(base)],
        rivals(comparisons, base, others, selected),
      ),
    solved !== null &&
      answerSection("Which config finishes most", solved, selected, {
        id: "solved",
        noun: "config",
      }),
    historySection(comparisons, selected),
  ];
}
