// The tables of a comparison: by function, by feature, by instance and by config.

import { setting } from "page/address.js";
import { answerFor, answerTable, framed, rowsOf, unanswered } from "page/answers.js";
import { data } from "page/data.js";
import { controls, named, paragraph, section } from "page/dom.js";
import { explained } from "page/glossary.js";
import { fieldChoice, instanceLink, link } from "page/links.js";
import { interval } from "page/row_charts.js";
import { table } from "page/table.js";
import { verdictCell } from "page/verdict_cell.js";
import { compared } from "page/views/sides.js";
import { urgentFindings } from "page/views/verdict.js";

/** @import { Compared } from "page/views/sides.js" */
/** @typedef {(chosen: Compared, selected: Selected) => Child} Section */

const chart = { name: "ratio, from ¼ to 4", show: interval };

/** @param {Compared} chosen A table with verdicts has both clocks, whichever the reader has chosen. */
const clocksOfColumns = ({ clocks }) =>
  clocks.length > 1 &&
  paragraph(
    `\`elapsed ratio\` is in elapsed time. The other numbers are in ${clocks[0].measure.words}, which can be split among functions. A verdict considers both. In the chart, a ring is the elapsed ratio.`,
  );

/**
 * Without the conclusion and the notes that the verdict has already given.
 * @type {(answer: Answer, chosen: Compared) => Answer}
 */
const withoutRepetition = (answer, chosen) => ({
  ...answer,
  lead: answer.lead?.headline === chosen.answer?.lead?.headline ? null : answer.lead,
  notes: answer.notes.filter((note) => !chosen.answer?.notes.includes(note)),
});

/** @type {Section} */
export function byFunction(chosen, selected) {
  const { comparison, answer } = chosen;
  if (!comparison || !answer || answer.error !== null) return null;
  const options = { id: "changes", noun: "row", chart };
  const body = () => [clocksOfColumns(chosen), answerTable(comparison.functions, answer, options)];
  return section("changes", "What explains it", framed({ ...answer, lead: null }, selected, body));
}

/** @type {Section} */
export function byFeature(chosen, selected) {
  const offered = chosen.comparison?.by_feature ?? [];
  if (offered.length === 0 || chosen.answer?.error) return null;
  const fields = offered.map(([position]) => data.fields[position]);
  // A feature of which the selection has one value divides nothing.
  const field =
    fields.find(({ id }) => id === setting("per")) ??
    fields.find((candidate) => selected.filters.get(candidate)?.texts.length !== 1) ??
    fields[0];
  const [, question] = offered[fields.indexOf(field)];
  /** @param {Row} row */
  const show = ({ value }) =>
    !field.numbers && field.texts.includes(String(value))
      ? link({ [`in.${field.id}`]: String(value), per: field.id }, named(String(value)))
      : String(value);
  const options = {
    id: "values",
    noun: "value",
    chart,
    first: 25,
    changed: { value: { name: field.id, about: undefined, show } },
  };
  const answer = answerFor(question, selected, chosen.runs);
  return section(
    "values",
    "Group by group",
    controls(fieldChoice("For each value of", "per", fields, field)),
    answer
      ? framed(withoutRepetition(answer, chosen), selected, () => [
          clocksOfColumns(chosen),
          answerTable(question, answer, options),
        ])
      : unanswered(question, selected, "such table"),
  );
}

/** @type {Section} */
export function byInstance(chosen, selected) {
  const { comparison, runs, clocks } = chosen;
  const answer = comparison && answerFor(comparison.instances, selected, runs);
  const [options, title] = [{ id: "pairs", noun: "instance" }, "Instance by instance"];
  if (comparison && answer) {
    const body = () => [
      clocksOfColumns(chosen),
      answerTable(comparison.instances, answer, { ...options, chart }),
    ];
    return (
      !answer.error &&
      section("pairs", title, framed(withoutRepetition(answer, chosen), selected, body))
    );
  }
  const [first = [], second = []] = clocks.map(({ pairs }) =>
    pairs.flatMap(({ key, name, instance, outcomes }) => {
      const [base, next] = outcomes.map((outcome) => outcome.geomean);
      return base && next ? [{ key, name, instance, base, next, ratio: next / base }] : [];
    }),
  );
  const rows = first.sort((a, b) => b.ratio - a.ratio);
  const elapsedRatios = new Map(second.map(({ key, ratio }) => [key, ratio]));
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = explained("compare", [
    {
      name: "instance",
      value: (row) => row.name,
      show: (row) => instanceLink(row.instance, row.name),
    },
    { name: "ratio", style: "number", value: (row) => row.ratio },
    { name: "base", style: "number", value: (row) => row.base },
    { name: "new", style: "number", value: (row) => row.next },
    { name: "elapsed ratio", style: "number", value: (row) => elapsedRatios.get(row.key) ?? null },
  ]);
  const warning = paragraph("The page has no test of these ratios, so any of them may be noise.");
  return (
    rows.length > 0 &&
    section(
      "pairs",
      title,
      warning,
      clocksOfColumns(chosen),
      table({ ...options, rows, columns, first: 10 }),
    )
  );
}

/**
 * A row for each of `others`, which is computed only when it is shown.
 * @type {(comparisons: Comparisons, base: Side, others: Side[], selected: Selected) => Child[]}
 */
export function rivals(comparisons, base, others, selected) {
  /** @type {(side: Side) => Row} */
  function compute(side) {
    const pair = compared(comparisons, [base, side], selected);
    const { answer, clocks } = pair;
    const claims = urgentFindings(pair, selected).map(({ claim }) => claim.replaceAll("`", ""));
    if (answer?.error) return { note: answer.error.what };
    if (answer) return { ...rowsOf(answer)[0], is_tested: 1, note: claims.join("; ") || null };
    const note = [...claims, "no test for these runs"].join("; ");
    return { ...clocks[0]?.total, elapsed_ratio: clocks[1]?.total?.ratio ?? null, note };
  }
  /** @type {Map<Side, Row>} */
  const known = new Map();
  const rowOf = (/** @type {Side} */ side) =>
    known.get(side) ?? known.set(side, compute(side)).get(side);
  /** @type {(name: string, style: Style) => Column<Side>} */
  const column = (name, style) => ({
    name: name.replace("_", " "),
    style,
    value: (side) => rowOf(side)?.[name] ?? null,
  });
  /** @type {Column<Side>[]} */
  const columns = [
    {
      name: "new",
      value: (side) => side.name,
      show: (side) => link({ view: "compare", base: base.name, new: side.name }, named(side.name)),
    },
    ...explained("compare", [
      column("n", "plain"),
      ...["ratio", "low", "high"].map((name) => column(name, "number")),
    ]),
    { ...column("verdict", "text"), show: (side) => verdictCell(rowOf(side) ?? {}) },
    column("direction", "text"),
    column("elapsed_ratio", "number"),
    { ...column("note", "text"), wraps: true },
    {
      name: chart.name,
      show: (side) => Boolean(rowOf(side)?.is_tested) && interval(rowOf(side) ?? {}),
    },
  ];
  return [
    paragraph(
      "Each ratio is over the instances that both finished, and each verdict is judged alone: among many configs, about 1 in 20 that are alike get one by chance.",
    ),
    clocksOfColumns(compared(comparisons, [base, others[0]], selected)),
    table({ id: "rivals", noun: "config", rows: others, columns }),
  ];
}
