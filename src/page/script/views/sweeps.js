// How the time depends on the factors.

import { answerTable, framed } from "page/answers.js";
import { data } from "page/data.js";
import { section } from "page/dom.js";
import { gridSection } from "page/views/grid.js";
import { speedupSections } from "page/views/speedup.js";

/** @param {Selected} selected */
export function sweepsView(selected) {
  const { effects } = data.sweeps;
  const effectTable = answerTable(effects, { id: "effects", noun: "factor" });
  return [
    ...speedupSections(selected),
    gridSection(selected),
    section("effects", "Which factors matter", framed(effects, selected, [effectTable])),
  ];
}
