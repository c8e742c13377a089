// One function: its instances, its features, its callers and callees, and its lines.

import { setting } from "page/address.js";
import { answerFor, answerForAll, answerTable } from "page/answers.js";
import { LOWER_BOUND, NO_SAMPLES, caveats, sharesLeftOut, sizeNote } from "page/caveats.js";
import { commandHint, sameAs } from "page/commands.js";
import { count, printable } from "page/compute/format.js";
import { hasRun } from "page/compute/matrix.js";
import { effectiveSamples } from "page/compute/runs.js";
import { isLowerBound, linesOf, rank, shareOf, summarise } from "page/compute/shares.js";
import { calls, data, findFunction, functions, lines, shares } from "page/data.js";
import { controls, html, lacking, notes, paragraph, section } from "page/dom.js";
import { fieldChoice, link } from "page/links.js";
import { besideMean } from "page/row_charts.js";
import { table } from "page/table.js";
import { INSTANCE_COLUMN, nameColumns, rankingColumns } from "page/views/columns.js";
import { sourceSection } from "page/views/source.js";
import { predictors, testsOf, trend } from "page/views/trend.js";

/** @typedef {(position: number, ranking: Ranking, selected: Selected) => HTMLElement} Section */

const NO_FEATURES = {
  what: "the instances have no features that vary",
  fix: "load a table of them with `hotspotdb features`",
};

/** @type {(name: string, position: number) => string[]} */
const question = (name, position) =>
  [name, "--function", functions[position].label].concat(data.command.grouping);

/** @type {Section} */
function instancesSection(position, { instances, means, maxima }, selected) {
  const rows = instances
    .map(({ name, runs }) => ({ name, runs, share: shareOf(shares, runs, position) }))
    .sort((a, b) => b.share - a.share);
  const [mean, largest] = [means[position], maxima[position] || 1];
  const isBound = (/** @type {Run[]} */ runs) => isLowerBound(shares, runs, position);
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = [
    INSTANCE_COLUMN,
    { name: "share", style: "share", value: (row) => row.share },
    { name: "caveat", value: (row) => (isBound(row.runs) ? LOWER_BOUND : null) },
    { name: "runs", style: "plain", value: (row) => row.runs.length },
    { name: "samples of the instance", style: "count", value: (row) => effectiveSamples(row.runs) },
    { name: "beside the mean", show: (row) => besideMean(row.share, mean, largest) },
  ];
  const listing = table({ id: "its-instances", noun: "instance", rows, columns, first: 10 });
  const command = sameAs(question("function", position), selected);
  return section("its-instances", "Its instances", listing, command);
}

/** @type {Section} */
function featuresSection(position, ranking, selected) {
  const { correlate } = data.asked;
  const answer = answerFor(correlate, selected);
  const tests = testsOf(answer ?? answerForAll(correlate)).filter(
    (test) => test.position === position,
  );
  const field =
    predictors.find(({ id }) => id === setting("feature")) ?? tests[0]?.field ?? predictors[0];
  if (!field) return section("its-features", "Its features", lacking(NO_FEATURES));
  const rows = tests.map((test) => test.row);
  const hint = "The page has no test of these for the selected runs. For one, run ";
  return section(
    "its-features",
    "Its features",
    controls(fieldChoice("Against", "feature", predictors, field)),
    trend(position, field, ranking.instances),
    (answer && answerTable(correlate, answer, { id: "its-tests", noun: "test", rows, first: 5 })) ||
      commandHint(hint, question("correlate", position), selected),
  );
}

/**
 * The rows, columns and caption of a table of calls or lines, or an element that says why it is empty.
 * @param {Matrix} matrix
 * @param {string} contents What the matrix holds, in words.
 * @param {Selected} selected
 * @param {Ranking} ranking
 */
function breakdownOf(matrix, contents, selected, ranking) {
  const { instances, means, maxima, seenIn, hottestFirst } = summarise(matrix, selected.runs);
  if (instances.length === 0)
    return lacking(matrix.head.error ?? `no selected run has ${contents}; widen the selection`);
  const isKnown = (/** @type {number} */ row) => !Number.isNaN(means[row]);
  /** @type {Column<number>[]} */
  const columns = [
    { name: "mean share", style: "share", value: (row) => (isKnown(row) ? means[row] : null) },
    { name: "max share", style: "share", value: (row) => (isKnown(row) ? maxima[row] : null) },
    { name: "seen in", style: "plain", value: (row) => seenIn[row] },
    { name: "caveat", value: (row) => (isKnown(row) ? null : "unknown without whole stacks") },
  ];
  const total = Math.max(instances.length, ranking.instances.length);
  const caption = `Over the ${instances.length} of ${count(total, "instance")} with ${contents}.`;
  const withData = selected.runs.filter((run) => hasRun(matrix, run));
  const leftOut = sharesLeftOut(matrix, instances, withData, contents);
  return { rows: hottestFirst, columns, caption, leftOut };
}

/** @type {(position: number, ranking: Ranking, selected: Selected) => HTMLElement[]} */
function callSections(position, ranking, selected) {
  const breakdown = breakdownOf(calls, "call stacks", selected, ranking);
  if (breakdown instanceof Element) return [section("its-callers", "Its callers", breakdown)];
  const { edges } = data.profiles;
  // An edge is [caller, callee].
  return ["callers", "callees"].map((name, listedEnd) => {
    const rows = breakdown.rows.filter((row) => edges[row][1 - listedEnd] === position);
    const columns = [...nameColumns((row) => edges[row][listedEnd]), ...breakdown.columns];
    return section(
      `its-${name}`,
      `Its ${name}`,
      paragraph(`The share that passes through each call. ${breakdown.caption}`),
      rows.length > 0
        ? table({ id: name, noun: name.slice(0, -1), rows, columns, first: 10 })
        : lacking(`the page has no ${name} of it`),
      notes([...breakdown.leftOut, sizeNote(calls, "call")]),
      sameAs(question(name, position), selected),
    );
  });
}

/** @type {Section} */
function linesSection(position, ranking, selected) {
  const breakdown = breakdownOf(lines, "source lines", selected, ranking);
  if (breakdown instanceof Element) return section("its-lines", "Its hottest lines", breakdown);
  const { places, texts, text_notes: textNotes } = data.profiles;
  const rows = linesOf(data.profiles, breakdown.rows, position);
  const hasFunction = (/** @type {number} */ row) => places[row][0] !== null;
  /** @type {Column<number>[]} */
  const columns = [
    { name: "file", value: (row) => places[row][1] },
    { name: "line", style: "plain", value: (row) => places[row][2] },
    ...breakdown.columns,
    { name: "source", value: (row) => texts[row] ?? null },
    { name: "whose", value: (row) => (hasFunction(row) ? null : "any function's in this file") },
  ];
  return section(
    "its-lines",
    "Its hottest lines",
    paragraph(`Each line's share of the instance. ${breakdown.caption}`),
    rows.length > 0
      ? table({ id: "lines", noun: "line", rows, columns, first: 10 })
      : lacking({
          what: "the page has no source line of it",
          fix: "use a profiler that records lines, and build compiled code with -g",
        }),
    notes([...breakdown.leftOut, sizeNote(lines, "line"), ...textNotes]),
    sameAs(question("lines", position), selected),
  );
}

/** @type {Section} */
function headSection(position, ranking, selected) {
  const { name, module } = functions[position];
  const place = ranking.hottestFirst.indexOf(position);
  const orLeftOut = shares.head.left_out > 0 ? ", or the page leaves them out" : "";
  const introduction = [
    module && `In ${printable(module)}. `,
    place < 0
      ? `It has no samples of its own in the selection${orLeftOut}. `
      : `Number ${place + 1} in the ranking across ${count(ranking.instances.length, "instance")}. `,
    data.profiles.stacks.error === null &&
      link({ view: "flame", search: name, match: "exact" }, "Find it in the flame graph"),
  ];
  const columns = rankingColumns(ranking);
  return section(
    "function",
    html("code", {}, printable(name)),
    html("p", {}, introduction),
    place >= 0 && table({ id: "function", noun: data.noun, rows: [position], columns }),
    notes(caveats(shares, ranking.instances, selected.runs, "samples")),
  );
}

/** @param {Selected} selected */
export function functionView(selected) {
  const position = findFunction(setting("function"));
  if (position === undefined)
    return [lacking(`the link names \`${setting("function")}\`, which this page does not have`)];
  const ranking = rank(shares, selected.runs);
  if (ranking.instances.length === 0) return [lacking(NO_SAMPLES)];
  const hasSamples = ranking.seenIn[position] > 0;
  return [
    headSection(position, ranking, selected),
    hasSamples && instancesSection(position, ranking, selected),
    hasSamples && featuresSection(position, ranking, selected),
    ...callSections(position, ranking, selected),
    sourceSection(position, selected),
    linesSection(position, ranking, selected),
  ];
}
