// Each instance under the base against the new side, on logarithmic axes, and the unfinished runs.

import { rowsOf } from "page/answers.js";
import { inCaption, waitingNote } from "page/caveats.js";
import { GREY, INK, PINK, verdictColour } from "page/colours.js";
import {
  axisTitle,
  count,
  factor,
  list,
  rounded,
  shortened,
  unquotedName,
} from "page/compute/format.js";
import { extent, groupBy, largestFirst, unique } from "page/compute/lists.js";
import { pairKey } from "page/compute/pairs.js";
import { lacking, section } from "page/dom.js";
import { instanceLink } from "page/links.js";
import { plot } from "page/plots/plot.js";
import { table } from "page/table.js";

/** @import { Compared } from "page/views/sides.js" */

/** @param {Pair} pair */
const hasUnfinishedRun = (pair) => pair.outcomes.some((outcome) => outcome.unfinished.length > 0);

/** @param {Pair} pair A side without a value is drawn on the border. */
const isOnBorder = (pair) => pair.outcomes.some((outcome) => outcome.geomean === null);

/** @param {Pair} pair */
const isPlottable = (pair) =>
  pair.outcomes.every((outcome) => outcome.geomean !== null || outcome.unfinished.length > 0);

/** @param {Outcome} outcome */
function described({ geomean, unfinished }) {
  const parts = geomean === null ? [] : [rounded(geomean)];
  const statuses = unique(unfinished.map((run) => run.status)).join(", ");
  if (statuses) parts.push(`${statuses} in ${count(unfinished.length, "run")}`);
  return parts.join("; ") || "no value";
}

/**
 * The pairs with an unfinished run, which a ratio cannot show. The new side's worst come first.
 * @param {Pair[]} pairs
 */
export function unfinishedPairs(pairs) {
  /** @param {Pair} pair */
  const gain = ({ outcomes: [base, next] }) => base.unfinished.length - next.unfinished.length;
  const rows = pairs.filter(hasUnfinishedRun).sort((a, b) => gain(a) - gain(b));
  if (rows.length === 0) return null;
  /** @type {Column<Pair>[]} */
  const columns = [
    {
      name: "instance",
      value: (row) => row.name,
      show: (row) => instanceLink(row.instance, row.name),
    },
    { name: "base", value: (row) => described(row.outcomes[0]) },
    { name: "new", value: (row) => described(row.outcomes[1]) },
  ];
  const listing = table({ id: "unfinished", noun: "instance", rows, columns, first: 10 });
  return section("unfinished", "Runs that did not finish", listing);
}

/**
 * The ends of the axes, the lines, and the border on the worse side where unfinished runs are drawn.
 * @type {(valueExtent: number[], isBetterHigher: boolean, hasBorder: boolean) => {border: number, ends: number[], lines: PlotSeries[]}}
 */
function geometry([least, most], isBetterHigher, hasBorder) {
  const margin = Math.max(1.2, (most / least) ** 0.1);
  const border = isBetterHigher ? least / margin : most * margin;
  const ends = extent([least / 1.05, most * 1.05, ...(hasBorder ? [border] : [])]);
  const far = ends[Number(isBetterHigher)];
  const corner = [
    { x: far, y: border },
    { x: border, y: border },
    { x: border, y: far },
  ];
  return {
    border,
    ends,
    lines: [
      { points: ends.map((end) => ({ x: end, y: end })), colour: GREY, line: 1 },
      { points: hasBorder ? corner : [], colour: GREY, line: 1, dash: "dotted" },
    ],
  };
}

/**
 * @param {Side[]} sides
 * @param {Compared["clocks"][0]} shown The clock of the axes.
 * @param {Compared["clocks"][0] | undefined} other The other clock that a verdict heeds.
 * @param {Answer | undefined} answer The instances' verdicts, if they hold for the selected runs.
 * @param {{key: string, name: string}[]} changed The pairs whose answer changed.
 */
export function scatter(sides, { pairs, measure, counted }, other, answer, changed) {
  const changedKeys = new Set(changed.map(({ key }) => key));
  /** @param {Pair} pair */
  function otherRatio({ key }) {
    const outcomes = other?.pairs.find((pair) => pair.key === key)?.outcomes ?? [];
    const [base, next] = outcomes.map((outcome) => outcome.geomean);
    return other && base && next
      ? `${factor(next / base)} in ${unquotedName(other.measure)}`
      : false;
  }
  const rows = answer ? rowsOf(answer) : [];
  const verdicts = new Map(
    rows.map((row) => [pairKey(row.instance, row.config), row.verdict ?? row.direction ?? null]),
  );
  const points = pairs.filter(isPlottable);
  const values = points.flatMap(({ outcomes }) => outcomes.flatMap(({ geomean }) => geomean ?? []));
  if (values.length === 0)
    return lacking(`no selected instance has ${measure.words} on one side and a run on the other`);
  const hasBorder = points.some(isOnBorder);
  const { border, ends, lines } = geometry(extent(values), measure.is_better_higher, hasBorder);

  /** @param {Pair} pair */
  const legendOf = (pair) => {
    if (changedKeys.has(pair.key)) return "changed answer";
    if (isOnBorder(pair)) return "did not finish";
    const verdict = verdicts.get(pair.key) ?? (verdicts.has(pair.key) ? "no verdict" : "finished");
    return hasUnfinishedRun(pair) ? `${verdict}, some repeats unfinished` : verdict;
  };
  /** @type {PlotSeries[]} */
  const series = largestFirst(groupBy(points, legendOf)).map(([kind, members]) => {
    const [first] = members.sort(
      (a, b) => Number(a.outcomes[0].geomean) - Number(b.outcomes[0].geomean),
    );
    const [verdict, isChanged] = [verdicts.get(first.key), changedKeys.has(first.key)];
    return {
      name: `${kind} (${members.length})`,
      points: members.map(({ outcomes: [base, next] }) => ({
        x: base.geomean ?? border,
        y: next.geomean ?? border,
      })),
      colour: isChanged ? PINK : isOnBorder(first) ? INK : verdictColour(verdict),
      symbol:
        isChanged || isOnBorder(first)
          ? "cross"
          : verdict === "slower"
            ? "square"
            : verdict
              ? "diamond"
              : "dot",
      isHollow: hasUnfinishedRun(first),
      radius: isChanged ? 5 : points.length > 300 ? 1.5 : 3,
      tip: (point) => [
        members[point].name,
        ...members[point].outcomes.map(
          (outcome, side) => `${sides[side].name}: ${described(outcome)}`,
        ),
        otherRatio(members[point]),
        isChanged && "the answer changed",
      ],
      open: (point) => ({ view: "instance", instance: members[point].instance }),
    };
  });
  const [x, y] = sides.map(({ name }) => ({
    title: `${axisTitle(measure)} of ${shortened(name, 80)}`,
    isLogarithmic: true,
    includes: ends,
  }));
  const absent = pairs.filter((pair) => !isPlottable(pair)).map((pair) => shortened(pair.name, 40));
  return plot(
    {
      name: "scatter",
      title: `Each instance under ${sides[1].name} against ${sides[0].name}`,
      height: 380,
      isSquare: true,
      x,
      y,
      // The rarest kind is on top.
      series: [...series.reverse(), ...lines],
    },
    `Below the diagonal, the new side is lower in ${unquotedName(measure)}. A point is the geometric mean of its finished repeats.`,
    rows.some((row) => row.elapsed_ratio !== null) &&
      " Its colour is its verdict, which considers both clocks: either alone can give it, and where they disagree it has none.",
    changed.length > 0 &&
      ` The answer changed on ${list(
        changed.map(({ name }) => shortened(name, 40)),
        5,
      )}.`,
    inCaption(waitingNote(measure, counted.runs)),
    hasBorder && " On the dotted border, a side timed out or failed.",
    absent.length > 0 &&
      ` Not shown, for lack of a run or a value above 0 on one side: ${list(absent, 5)}.`,
  );
}
