// How the time depends on the factors.

import { answerSection } from "page/answers.js";
import { data } from "page/data.js";
import { gridSection } from "page/views/grid.js";
import { speedupSections } from "page/views/speedup.js";

/** @param {Selected} selected */
export function sweepsView(selected) {
  const { effects } = data.sweeps;
  return [
    ...speedupSections(selected),
    gridSection(selected),
    answerSection("Which factors matter", effects, selected, { id: "effects", noun: "factor" }),
  ];
}
