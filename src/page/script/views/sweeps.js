// How the time depends on the factors.

import { answerSection } from "page/answers.js";
import { section } from "page/dom.js";
import { timing } from "page/selected.js";
import { gridSection } from "page/views/grid.js";
import { outcomeRefusal } from "page/views/outcome_filter.js";
import { speedupSections } from "page/views/speedup.js";

/** @param {Selected} selected */
export function sweepsView(selected) {
  const refusal = outcomeRefusal(selected);
  if (refusal) return [section("speedup", "Sweeps", refusal)];
  const { effects } = timing().sweeps;
  return [
    ...speedupSections(selected),
    gridSection(selected),
    answerSection("Which factors matter", effects, selected, { id: "effects", noun: "factor" }),
  ];
}
