// What the hardware counters say, and what is missing from the data.

import { answerTable, framed } from "page/answers.js";
import { data } from "page/data.js";
import { paragraph, section } from "page/dom.js";
import { slotLegend, slots } from "page/row_charts.js";

/** @param {Selected} selected */
export function hardwareView(selected) {
  const { cpi, bottlenecks } = data.answers;
  const hint = paragraph("Code with a CPI well above 1 mostly waits.");
  const cpiTable = answerTable(cpi, { id: "cpi", noun: "row" });
  const chart = { name: "pipeline slots", show: slots };
  const slotTable = answerTable(bottlenecks, { id: "bottlenecks", noun: "row", chart });
  return [
    section("cpi", "Clockticks per instruction", framed(cpi, selected, [hint, cpiTable])),
    section("bottlenecks", "Bottlenecks", framed(bottlenecks, selected, [slotTable, slotLegend()])),
  ];
}

/** @param {Selected} selected */
export function gapsView(selected) {
  const { coverage } = data.answers;
  const findings = answerTable(coverage, { id: "gaps", noun: "finding", first: 50 });
  return [section("gaps", "Gaps in the data", framed(coverage, selected, [findings]))];
}
