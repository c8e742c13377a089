// How the time depends on the factors.

import { answerSection } from "page/answers.js";
import { timing } from "page/selected.js";
import { gridSection } from "page/views/grid.js";
import { speedupSections } from "page/views/speedup.js";

/** @param {Selected} selected */
export function sweepsView(selected) {
  const { effects } = timing().sweeps;
  return [
    ...speedupSections(selected),
    gridSection(selected),
    answerSection("Which factors matter", effects, selected, { id: "effects", noun: "factor" }),
  ];
}
