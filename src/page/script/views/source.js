// A function's source in the order of its lines, with the share of each and what is inlined there.

import { answerFor, answerTable, framed, rowsOf, unanswered } from "page/answers.js";
import { printable } from "page/compute/format.js";
import { data, functions } from "page/data.js";
import { html, paragraph, section } from "page/dom.js";
import { shareBar } from "page/row_charts.js";

const FIRST_LINES = 60;
const questions = new Map(data.annotations);

/** @type {(position: number, selected: Selected) => Child} */
export function sourceSection(position, selected) {
  const question =
    questions.get(functions[position].folded) ?? questions.get(functions[position].name);
  if (question === undefined) return null;
  const answer = answerFor(question, selected);
  const title = "Its annotated source";
  if (!answer) return section("its-source", title, unanswered(question, selected, "listing"));
  const rows = rowsOf(answer);
  const largest = rows.reduce((most, row) => Math.max(most, Number(row.mean_share)), 0);
  const listing = answerTable(question, answer, {
    id: "source",
    noun: "line",
    rows,
    first: FIRST_LINES,
    chart: {
      name: "",
      show: (row) => row.mean_share !== null && shareBar(Number(row.mean_share), largest),
    },
    changed: {
      line: { about: undefined },
      source: {
        show: (row) =>
          html("code", { class: "source" }, printable(String(row.source).replaceAll("\t", "    "))),
        wraps: true,
      },
      inlines: { name: "inlined here", wraps: true },
    },
  });
  const introduction = paragraph(
    "A line's share includes all the code that is inlined there, but not the functions that it calls.",
    !rows.some((row) => row.source !== null) &&
      "A page has the text of the lines only if it is written with `--source`.",
  );
  return section(
    "its-source",
    title,
    framed(answer, selected, () => [introduction, listing]),
  );
}
