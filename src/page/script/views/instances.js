// The list of instances, and one instance beside the mean.

import { setting } from "page/address.js";
import { caveats, samplesOf, sizeNotes } from "page/caveats.js";
import { sameAs } from "page/commands.js";
import {
  allRuns,
  data,
  functions,
  instanceField,
  instanceOf,
  isFinished,
  statusField,
  textOf,
} from "page/data.js";
import {
  functionLink,
  html,
  instanceLink,
  lacking,
  link,
  notes,
  paragraph,
  section,
} from "page/dom.js";
import { count, printable } from "page/format.js";
import { groupBy, mean, naturally, unique } from "page/lists.js";
import { shares, stacks } from "page/matrix.js";
import { besideMean } from "page/row_charts.js";
import { CUT, instancesIn, isCut, meanShares } from "page/shares.js";
import { table } from "page/table.js";
import { nameColumns } from "page/views/overview.js";

/** @import { Selected } from "page/selection.js" */
/** @import { Column } from "page/table.js" */

const MAX_FEATURE_COLUMNS = 4;
/** What is usually this hot is worth seeing where it is absent. */
const NOTABLE_SHARE = 0.01;

const features = data.fields.filter((field) => field.kind === "feature");

/** @type {(field: Field, run: (row: any) => number) => Column<any>} */
const fieldColumn = (field, run) => ({
  name: field.id,
  style: "plain",
  value: (row) => field.numbers?.[field.codes[run(row)]] ?? textOf(field, run(row)),
  show: field.numbers ? (row) => textOf(field, run(row)) ?? "" : undefined,
});

/** @param {number[]} runs */
function hottest(runs) {
  const own = meanShares(shares, instancesIn(shares, runs));
  let position = 0;
  for (let column = 1; column < own.length; column++)
    if (own[column] > own[position]) position = column;
  return own[position] > 0 ? { position, share: own[position] } : null;
}

/** @param {Selected} selected */
export function instancesView(selected) {
  const rows = [...groupBy(selected.runs, instanceOf)].map(([name, runs]) => {
    const times = runs.filter(isFinished).flatMap((run) => data.runs.cpu_time[run] ?? []);
    /** @type {ReturnType<typeof hottest> | undefined} */
    let known;
    return {
      name,
      runs,
      time: times.length > 0 ? mean(times) : null,
      hottest: () => (known ??= hottest(runs)),
    };
  });
  rows.sort((a, b) => naturally(a.name, b.name));
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = [
    { name: "instance", value: (row) => row.name, show: (row) => instanceLink(row.name) },
    { name: "runs", style: "plain", value: (row) => row.runs.length },
    {
      name: "status",
      value: (row) => unique(row.runs.map((run) => textOf(statusField, run))).join(", "),
    },
    { name: "cpu time", style: "seconds", value: (row) => row.time },
    {
      name: `hottest ${data.noun}`,
      value: (row) => functions[row.hottest()?.position ?? -1]?.name ?? null,
      show: (row) => functionLink(Number(row.hottest()?.position)),
    },
    { name: "its share", style: "share", value: (row) => row.hottest()?.share ?? null },
    ...features
      .slice(0, MAX_FEATURE_COLUMNS)
      .map((field) => fieldColumn(field, (row) => row.runs[0])),
  ];
  const more =
    features.length > MAX_FEATURE_COLUMNS
      ? ` Open an instance for all ${features.length} features.`
      : "";
  return [
    section(
      "instances",
      count(rows.length, "instance"),
      paragraph(`CPU time is the mean of the selected runs that finished.${more}`),
      table({ id: "instances", noun: "instance", rows, columns, first: 50 }),
      notes([
        ...caveats(instancesIn(shares, selected.runs), selected.runs, "samples"),
        ...sizeNotes(shares, data.noun),
      ]),
    ),
  ];
}

/** @type {(name: string, runs: number[], selected: Selected) => import("page/dom.js").Child[]} */
function profile(name, runs, selected) {
  const [itself, all] = [instancesIn(shares, runs), instancesIn(shares, selected.runs)];
  if (itself.length === 0)
    return [lacking(shares.head.error ?? "none of its selected runs has samples")];
  const [own, means] = [meanShares(shares, itself), meanShares(shares, all)];
  const rows = [...own.keys()].filter((row) => own[row] > 0 || means[row] >= NOTABLE_SHARE);
  rows.sort((a, b) => own[b] - own[a] || means[b] - means[a]);
  const largest = rows.reduce((most, row) => Math.max(most, own[row], means[row]), 0);
  /** @type {Column<number>[]} */
  const columns = [
    ...nameColumns((row) => row),
    { name: "share", style: "share", value: (row) => own[row] },
    { name: "mean share", style: "share", value: (row) => means[row] },
    {
      name: "difference",
      style: "share",
      value: (row) => (isCut(runs, row) ? null : own[row] - means[row]),
    },
    { name: "caveat", value: (row) => (isCut(runs, row) ? CUT : null), wraps: true },
    { name: "beside the mean", show: (row) => besideMean(own[row], means[row], largest) },
  ];
  return [
    paragraph(
      `The bar is its share, and the line the mean of the ${count(all.length, "selected instance")}, which include it.`,
    ),
    table({ id: "profile", noun: data.noun, rows, columns, first: 15 }),
    notes([...caveats(itself, runs, "samples"), ...sizeNotes(shares, data.noun)]),
    sameAs(["instance", "--instance", name, ...data.command.grouping], selected),
  ];
}

/** @param {Selected} selected */
export function instanceView(selected) {
  const name = setting("instance") ?? "";
  const all = allRuns.filter((run) => instanceOf(run) === name);
  const runs = all.filter((run) => selected.has[run]);
  if (all.length === 0)
    return [lacking(`the link names the instance \`${name}\`, which this page does not have`)];
  if (runs.length === 0)
    return [lacking(`the selection has no run of \`${name}\`; widen or clear it`)];
  const known = features.filter((field) => field.codes[runs[0]] >= 0);
  const pair = (/** @type {Field} */ field) =>
    html(
      "div",
      {},
      html("dt", {}, printable(field.id)),
      html("dd", {}, printable(textOf(field, runs[0]) ?? "")),
    );
  const ofRuns = data.fields.filter(
    (field) => field.kind !== "feature" && field !== instanceField && !field.is_factor,
  );
  /** @type {Column<number>[]} */
  const columns = ofRuns.map((field) => fieldColumn(field, (run) => run));
  columns.splice(
    3,
    0,
    { name: "cpu time", style: "seconds", value: (run) => data.runs.cpu_time[run] },
    {
      name: "samples",
      style: "count",
      value: (run) => (shares.has(run) ? samplesOf([run]) : null),
    },
  );
  return [
    section(
      "instance",
      html("code", {}, printable(name)),
      html("dl", {}, known.map(pair)),
      runs.some((run) => stacks.has(run)) &&
        html(
          "p",
          {},
          link(
            { view: "flame", [`in.${instanceField.id}`]: name },
            "Select it alone in the flame graph",
          ),
        ),
    ),
    section("its-profile", "Its profile beside the mean", profile(name, runs, selected)),
    section(
      "its-runs",
      "Its runs",
      table({ id: "runs", noun: "run", rows: runs, columns, first: 10 }),
    ),
  ];
}
