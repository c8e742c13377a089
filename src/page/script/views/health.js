// What the hardware counters say, and what is missing from the data.

import { answerSection } from "page/answers.js";
import { data } from "page/data.js";
import { slotLegend, slots } from "page/row_charts.js";

/** @param {Selected} selected */
export function hardwareView(selected) {
  const { cpi, bottlenecks } = data.asked;
  const chart = { name: "pipeline slots", show: slots };
  const slotOptions = { id: "bottlenecks", noun: "row", chart, above: slotLegend };
  return [
    answerSection("Clockticks per instruction", cpi, selected, { id: "cpi", noun: "row" }),
    answerSection("Bottlenecks", bottlenecks, selected, slotOptions),
  ];
}

/** @param {Selected} selected */
export function gapsView(selected) {
  const options = {
    id: "gaps",
    noun: "finding",
    first: 50,
    changed: { fix: { name: "fix, for the author" } },
  };
  return [answerSection("Gaps in the data", data.asked.coverage, selected, options)];
}
