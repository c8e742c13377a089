// One function: its instances, its features, its callers and callees, and its lines.

import { setting } from "page/address.js";
import { answerTable } from "page/answers.js";
import { caveats, samplesOf, sizeNotes } from "page/caveats.js";
import { command, sameAs, wholeSetNotice } from "page/commands.js";
import { data, findFunction, functions } from "page/data.js";
import {
  choice,
  controls,
  html,
  instanceLink,
  lacking,
  link,
  notes,
  paragraph,
  section,
} from "page/dom.js";
import { count, printable } from "page/format.js";
import { calls, lines, shares } from "page/matrix.js";
import { besideMean } from "page/row_charts.js";
import { CUT, instancesIn, isCut, rank, shareOf, summarise } from "page/shares.js";
import { table } from "page/table.js";
import { tests } from "page/views/features.js";
import { NO_SAMPLES, nameColumns, rankingColumns } from "page/views/overview.js";
import { predictors, trend } from "page/views/trend.js";

/** @import { Matrix } from "page/matrix.js" */
/** @import { Ranking } from "page/shares.js" */
/** @import { Selected } from "page/selection.js" */
/** @import { Column } from "page/table.js" */

/** @type {(question: string, position: number) => string[]} */
const asking = (question, position) => [
  question,
  "--function",
  functions[position].qualified,
  ...data.command.grouping,
];

/** @type {(position: number, ranking: Ranking, selected: Selected) => HTMLElement} */
function itsInstances(position, ranking, selected) {
  const rows = ranking.instances.map((own) => ({
    ...own,
    share: shareOf(shares, own.runs, position),
  }));
  rows.sort((a, b) => b.share - a.share);
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = [
    { name: "instance", value: (row) => row.name, show: (row) => instanceLink(row.name) },
    { name: "share", style: "share", value: (row) => row.share },
    { name: "caveat", value: (row) => (isCut(row.runs, position) ? CUT : null) },
    { name: "runs", style: "plain", value: (row) => row.runs.length },
    { name: "samples of the instance", style: "count", value: (row) => samplesOf(row.runs) },
    {
      name: "beside the mean",
      show: (row) => besideMean(row.share, ranking.means[position], ranking.most[position] || 1),
    },
  ];
  return section(
    "its-instances",
    "Its instances",
    table({ id: "its-instances", noun: "instance", rows, columns, first: 10 }),
    sameAs(asking("function", position), selected),
  );
}

/** @type {(position: number, ranking: Ranking, selected: Selected) => HTMLElement} */
function itsFeatures(position, ranking, selected) {
  const own = tests.filter((test) => test.position === position);
  const field =
    predictors.find(({ id }) => id === setting("feature")) ?? own[0]?.field ?? predictors[0];
  if (!field)
    return section(
      "its-features",
      "Its features",
      lacking(
        "the instances have no features that vary\nfix: load a table of them with `hotspotdb features`",
      ),
    );
  const { correlate } = data.answers;
  return section(
    "its-features",
    "Its features",
    controls(
      choice(
        "Against",
        "feature",
        predictors.map(({ id }) => id),
        field.id,
      ),
    ),
    trend(position, field, ranking.instances),
    own.length > 0 && !selected.isWhole && wholeSetNotice(correlate.arguments, selected),
    answerTable(correlate, {
      id: "its-tests",
      noun: "test",
      rows: own.map((test) => test.row),
      first: 5,
    }) ||
      html(
        "p",
        { class: "same" },
        "The page has no test of these. For one, run ",
        command(asking("correlate", position), selected),
      ),
  );
}

/**
 * The parts of a matrix that the selected runs have, or why there are none.
 * @param {Matrix} matrix
 * @param {string} what
 * @param {Selected} selected
 * @param {Ranking} ranking
 */
function partsOf(matrix, what, selected, ranking) {
  const instances = instancesIn(matrix, selected.runs);
  if (instances.length === 0)
    return lacking(matrix.head.error ?? `no selected run has ${what}; widen the selection`);
  const { means, most, seenIn, hottestFirst } = summarise(matrix, instances);
  const isKnown = (/** @type {number} */ row) => !Number.isNaN(means[row]);
  /** @type {Column<number>[]} */
  const columns = [
    { name: "mean share", style: "share", value: (row) => (isKnown(row) ? means[row] : null) },
    { name: "max share", style: "share", value: (row) => (isKnown(row) ? most[row] : null) },
    { name: "seen in", style: "plain", value: (row) => seenIn[row] },
    { name: "caveat", value: (row) => (isKnown(row) ? null : "unknown without whole stacks") },
  ];
  const among = `Over the ${instances.length} of ${count(Math.max(instances.length, ranking.instances.length), "instance")} with ${what}.`;
  return { rows: hottestFirst, columns, among };
}

/** @type {(position: number, ranking: Ranking, selected: Selected) => HTMLElement[]} */
function itsCalls(position, ranking, selected) {
  const parts = partsOf(calls, "call stacks", selected, ranking);
  if (parts instanceof Element) return [section("its-callers", "Its callers", parts)];
  const { edges } = data.profiles;
  return ["callers", "callees"].map((name, far) => {
    const rows = parts.rows.filter((row) => edges[row][1 - far] === position);
    const columns = [...nameColumns((row) => edges[row][far]), ...parts.columns];
    return section(
      `its-${name}`,
      `Its ${name}`,
      paragraph(`The share that passes through each call. ${parts.among}`),
      rows.length > 0
        ? table({ id: name, noun: name.slice(0, -1), rows, columns, first: 10 })
        : lacking(`the page has no ${name} of it`),
      notes(sizeNotes(calls, "call")),
      sameAs(asking(name, position), selected),
    );
  });
}

/** @type {(position: number, ranking: Ranking, selected: Selected) => HTMLElement} */
function itsLines(position, ranking, selected) {
  const parts = partsOf(lines, "source lines", selected, ranking);
  if (parts instanceof Element) return section("its-lines", "Its source lines", parts);
  const { places, files } = data.profiles;
  const ownFiles = new Set(files.filter(([own]) => own === position).map(([, file]) => file));
  const isInFile = (/** @type {number} */ row) =>
    places[row][0] === null && ownFiles.has(places[row][1].replace(/^.*[/\\]/, ""));
  const rows = parts.rows.filter((row) => places[row][0] === position || isInFile(row));
  /** @type {Column<number>[]} */
  const columns = [
    { name: "file", value: (row) => places[row][1] },
    { name: "line", style: "plain", value: (row) => places[row][2] },
    ...parts.columns,
    { name: "whose", value: (row) => (isInFile(row) ? "any function's in this file" : null) },
  ];
  return section(
    "its-lines",
    "Its source lines",
    paragraph(`Each line's share of the instance. ${parts.among}`),
    rows.length > 0
      ? table({ id: "lines", noun: "line", rows, columns, first: 10 })
      : lacking("the page has no source line of it\nfix: build it with -g"),
    notes(sizeNotes(lines, "line")),
    sameAs(asking("lines", position), selected),
  );
}

/** @param {Selected} selected */
export function functionView(selected) {
  const position = findFunction(setting("function"));
  if (position === undefined)
    return [lacking(`the link names \`${setting("function")}\`, which this page does not have`)];
  const { name, module } = functions[position];
  const ranking = rank(selected.runs);
  if (ranking.instances.length === 0) return [lacking(NO_SAMPLES)];
  const place = ranking.hottestFirst.indexOf(position);
  const absence =
    shares.head.left_out > 0
      ? "no samples of its own in the selection, or the page leaves them out"
      : "no samples of its own in the selection";
  const head = section(
    "function",
    html("code", {}, printable(name)),
    html(
      "p",
      {},
      module && `In ${printable(module)}. `,
      place < 0
        ? `It has ${absence}. `
        : `Number ${place + 1} in the ranking across ${count(ranking.instances.length, "instance")}. `,
      data.profiles.stacks.error === null &&
        link({ view: "flame", search: name, match: "exact" }, "Find it in the flame graph"),
    ),
    place >= 0 &&
      table({
        id: "function",
        noun: data.noun,
        rows: [position],
        columns: rankingColumns(ranking),
      }),
    notes(caveats(ranking.instances, selected.runs, "samples")),
  );
  const own =
    place < 0
      ? []
      : [itsInstances(position, ranking, selected), itsFeatures(position, ranking, selected)];
  return [
    head,
    ...own,
    ...itsCalls(position, ranking, selected),
    itsLines(position, ranking, selected),
  ];
}
