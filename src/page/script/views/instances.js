// The list of instances, and one instance beside the mean.

import { setting } from "page/address.js";
import { LOWER_BOUND, caveats, sharesLeftOut, sizeNote } from "page/caveats.js";
import { sameAs } from "page/commands.js";
import { count, printable } from "page/compute/format.js";
import { groupBy, unique } from "page/compute/lists.js";
import { hasRun } from "page/compute/matrix.js";
import { codeOf, effectiveSamples, meanTime, textOf } from "page/compute/runs.js";
import { hottestOf, instanceProfile, instancesIn, isLowerBound } from "page/compute/shares.js";
import { allRuns, data, distinctName, instanceField, shares, stacks } from "page/data.js";
import { html, lacking, notes, paragraph, section } from "page/dom.js";
import { functionLink, link } from "page/links.js";
import { besideMean } from "page/row_charts.js";
import { table } from "page/table.js";
import { INSTANCE_COLUMN, nameColumns } from "page/views/columns.js";
import { WAITING_COLUMNS } from "page/views/waiting.js";

const MAX_FEATURE_COLUMNS = 4;
/** @type {Column<unknown>} */
const ELAPSED = {
  name: "elapsed time",
  style: "seconds",
  about: "As it was measured, with any time spent waiting for a core.",
};

const features = data.fields.filter((field) => field.kind === "feature");

/** @type {(field: Field, runOf: (row: any) => Run) => Column<any>} */
const fieldColumn = (field, runOf) => ({
  name: field.id,
  style: "plain",
  value: (row) => field.numbers?.[codeOf(field, runOf(row))] ?? textOf(field, runOf(row)),
  show: field.numbers ? (row) => textOf(field, runOf(row)) ?? "" : undefined,
});

/** @param {Selected} selected */
export function instancesView(selected) {
  const instances = instancesIn(shares, selected.runs);
  const byName = new Map(instances.map((instance) => [instance.name, instance]));
  const rows = [...groupBy(selected.runs, (run) => run.instance)].map(([name, runs]) => {
    /** @type {ReturnType<typeof hottestOf>} */
    let cached;
    return { name, runs, hottest: () => (cached ??= hottestOf(shares, byName.get(name))) };
  });
  rows.sort((a, b) => codeOf(instanceField, a.runs[0]) - codeOf(instanceField, b.runs[0]));
  const hottestColumn = (/** @type {(typeof rows)[0]} */ row) => Number(row.hottest()?.column);
  const shownFeatures = features.slice(0, MAX_FEATURE_COLUMNS);
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = [
    INSTANCE_COLUMN,
    { name: "runs", style: "plain", value: (row) => row.runs.length },
    { name: "status", value: (row) => unique(row.runs.map((run) => run.status)).join(", ") },
    { ...ELAPSED, value: (row) => meanTime(row.runs, "elapsedTime") },
    { name: data.time_name, style: "seconds", value: (row) => meanTime(row.runs, "cpuTime") },
    { name: "wall time", style: "seconds", value: (row) => meanTime(row.runs, "wallTime") },
    {
      name: `hottest ${data.noun}`,
      value: (row) => (row.hottest() ? distinctName(hottestColumn(row)) : null),
      show: (row) => functionLink(hottestColumn(row), distinctName(hottestColumn(row))),
    },
    { name: "its share", style: "share", value: (row) => row.hottest()?.share ?? null },
    ...shownFeatures.map((field) => fieldColumn(field, (row) => row.runs[0])),
  ];
  const more =
    features.length > MAX_FEATURE_COLUMNS &&
    `Open an instance for all ${features.length} features.`;
  const shareNotes = caveats(shares, instances, selected.runs, "samples");
  return [
    section(
      "instances",
      count(rows.length, "instance"),
      paragraph(
        "A time is the mean of the selected runs that finished, with repeats averaged first.",
        more,
      ),
      table({ id: "instances", noun: "instance", rows, columns, first: 50 }),
      notes([...shareNotes, sizeNote(shares, data.noun)]),
    ),
  ];
}

/** @type {(runs: Run[], selected: Selected) => Child[]} */
function profile(runs, selected) {
  if (!runs.some((run) => hasRun(shares, run)))
    return [lacking(shares.head.error ?? "none of its selected runs has samples")];
  const instances = instancesIn(shares, selected.runs);
  const instance = instances.find(({ name }) => name === runs[0].instance);
  if (!instance)
    return [
      lacking("none of its runs counts beside the other selected runs; select it alone"),
      notes(sharesLeftOut(shares, instances, runs, "samples")),
    ];
  const { instanceShares, means, listed: rows } = instanceProfile(shares, instance, instances);
  const largest = rows.reduce((most, row) => Math.max(most, instanceShares[row], means[row]), 0);
  const isBound = (/** @type {number} */ row) => isLowerBound(shares, instance.runs, row);
  const difference = (/** @type {number} */ row) => instanceShares[row] - means[row];
  const chart = (/** @type {number} */ row) => besideMean(instanceShares[row], means[row], largest);
  /** @type {Column<number>[]} */
  const columns = [
    ...nameColumns(),
    { name: "share", style: "share", value: (row) => instanceShares[row] },
    { name: "mean share", style: "share", value: (row) => means[row] },
    { name: "difference", style: "share", value: (row) => (isBound(row) ? null : difference(row)) },
    { name: "caveat", value: (row) => (isBound(row) ? LOWER_BOUND : null), wraps: true },
    { name: "beside the mean", show: chart },
  ];
  return [
    paragraph(
      `The bar is its share, and the line the mean of the ${count(instances.length, "selected instance")}, which include it.`,
    ),
    table({ id: "profile", noun: data.noun, rows, columns, first: 15 }),
    notes([...caveats(shares, [instance], runs, "samples"), sizeNote(shares, data.noun)]),
    sameAs(["instance", "--instance", instance.name, ...data.command.grouping], selected),
  ];
}

/** @param {Run[]} runs */
function runTable(runs) {
  const [config, repeat, status, ...tags] = data.fields
    .filter((field) => field.kind !== "feature" && field !== instanceField && !field.is_factor)
    .map((field) => fieldColumn(field, (run) => run));
  /** @param {Run} run */
  const samples = (run) => (hasRun(shares, run) ? effectiveSamples([run]) : null);
  /** @type {Column<Run>[]} */
  const totals = [
    { ...ELAPSED, value: (run) => run.elapsedTime },
    {
      name: "less waiting",
      style: "seconds",
      value: (run) => run.elapsedLessWaiting,
      about:
        "The elapsed time without the time spent waiting for a core. Comparisons and plots use it.",
    },
    { name: data.time_name, style: "seconds", value: (run) => run.cpuTime },
    { name: "wall time", style: "seconds", value: (run) => run.wallTime },
    { name: "samples", style: "count", value: samples },
  ];
  const columns = [config, repeat, status, ...totals, ...WAITING_COLUMNS, ...tags];
  return table({ id: "runs", noun: "run", rows: runs, columns, first: 10 });
}

/** @param {Selected} selected */
export function instanceView(selected) {
  const name = setting("instance") ?? "";
  const runs = selected.runs.filter((run) => run.instance === name);
  if (!allRuns.some((run) => run.instance === name))
    return [lacking(`the link names the instance \`${name}\`, which this page does not have`)];
  if (runs.length === 0)
    return [lacking(`the selection has no run of \`${name}\`; widen or clear it`)];
  const definitions = features.map((field) => {
    const [term, text] = [html("dt", {}, printable(field.id)), textOf(field, runs[0])];
    return text !== null && html("div", {}, term, html("dd", {}, printable(text)));
  });
  const alone = { view: "flame", [`in.${instanceField.id}`]: name };
  return [
    section(
      "instance",
      html("code", {}, printable(name)),
      html("dl", {}, definitions),
      runs.some((run) => hasRun(stacks, run)) &&
        html("p", {}, link(alone, "Select it alone in the flame graph")),
    ),
    section("its-profile", "Its profile beside the mean", profile(runs, selected)),
    section("its-runs", "Its runs", runTable(runs)),
  ];
}
