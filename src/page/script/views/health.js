// What the hardware counters say, and what is missing from the data.

import { answerTable, framed } from "page/answers.js";
import { data } from "page/data.js";
import { paragraph, section } from "page/dom.js";
import { slotLegend, slots } from "page/row_charts.js";

/** @import { Selected } from "page/selection.js" */

/** @param {Selected} selected */
export function hardwareView(selected) {
  const { cpi, bottlenecks } = data.answers;
  const ofCpi = [
    paragraph("Code with a CPI well above 1 mostly waits."),
    answerTable(cpi, { id: "cpi", noun: "row" }),
  ];
  const chart = { name: "pipeline slots", show: slots };
  const ofSlots = [
    answerTable(bottlenecks, { id: "bottlenecks", noun: "row", chart }),
    slotLegend(),
  ];
  return [
    section("cpi", "Clockticks per instruction", framed(cpi, selected, ofCpi)),
    section("bottlenecks", "Bottlenecks", framed(bottlenecks, selected, ofSlots)),
  ];
}

/** @param {Selected} selected */
export function gapsView(selected) {
  const { coverage } = data.answers;
  return [
    section(
      "gaps",
      "Gaps in the data",
      framed(coverage, selected, [
        answerTable(coverage, { id: "gaps", noun: "finding", first: 50 }),
      ]),
    ),
  ];
}
