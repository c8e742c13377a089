// Speed-up curves over a numeric factor.

import { setting } from "page/address.js";
import {
  answerFor,
  answerForAll,
  answerSection,
  framed,
  rowsOf,
  unanswered,
} from "page/answers.js";
import { countingNotes, leftOutNotes, waitingNote } from "page/caveats.js";
import { GREY, INK, SERIES } from "page/colours.js";
import { sameAs } from "page/commands.js";
import { count, list, percent, rounded, shortened, unquotedName } from "page/compute/format.js";
import { groupBy, largestFirst } from "page/compute/lists.js";
import { measureOf } from "page/compute/runs.js";
import {
  curvesOf,
  efficiencyOf,
  hasSpeedup,
  meanCurve,
  sweptValues,
} from "page/compute/speedup.js";
import { allRuns, data } from "page/data.js";
import { conclusion, controls, lacking, notes, section } from "page/dom.js";
import { explained } from "page/glossary.js";
import { choice, instanceLink } from "page/links.js";
import { plot } from "page/plots/plot.js";
import { timing } from "page/selected.js";
import { table } from "page/table.js";
import { bestValue, speedupLead, urgentFindings } from "page/views/speedup_lead.js";

const NO_SERIES = {
  what: "a speed-up needs a numeric factor, such as threads",
  fix: "run `hotspotdb record --param threads=1,2,4`, or load with `{threads}` in --pattern",
};
/** More curves would only hide each other. */
const MAX_CURVES = 200;

/** @type {(values: number[], speedups: (number | null)[]) => PlotPoint[]} */
const pointsOf = (values, speedups) =>
  speedups.flatMap((y, step) => (y ? [{ x: values[step], y, isApart: !speedups[step - 1] }] : []));

/** @type {(byBase: [base: number, curves: Curve[]][]) => PlotSeries[]} */
const idealLines = (byBase) =>
  byBase.map(([base, curves], position) => ({
    name: position === 0 ? "ideal" : undefined,
    points: sweptValues(curves).map((value) => ({ x: value, y: value / base })),
    colour: GREY,
    line: 1.5,
    dash: "dashed",
  }));

/** @type {(over: string, sweep: Sweep, allCurves: Curve[], hasAllCurves: boolean) => HTMLElement} */
function speedupPlot(over, { measure: clock, has_ideal }, allCurves, hasAllCurves) {
  const curves = allCurves.filter(hasSpeedup);
  if (curves.length === 0)
    return lacking(
      `no selected instance has ${clock.words} that counts at its smallest \`${over}\` and at another`,
    );
  // A mean and an ideal line hold only for curves that start at the same value.
  const byBase = largestFirst(groupBy(curves, (curve) => curve.base));
  const [[base, curvesFromBase]] = byBase;
  const mean = meanCurve(hasAllCurves ? curvesFromBase : []);
  /** @type {(name: string, points: PlotPoint[]) => Pick<PlotSeries, "points" | "symbol" | "tip">} */
  const described = (name, points) => ({
    points,
    symbol: "dot",
    tip: (point) => {
      const { x: value, y: speedup } = points[point];
      const efficiency = `, an efficiency of ${percent(efficiencyOf(speedup, points[0].x, value))}`;
      return [name, `${rounded(speedup)} at ${over} = ${value}${has_ideal ? efficiency : ""}`];
    },
  });
  const meanName = `geometric mean of ${mean.curveCount}`;
  const meanLine = described(
    meanName,
    pointsOf(mean.values, mean.curveCount > 1 ? mean.speedups : []),
  );
  const stride = Math.ceil(curves.length / MAX_CURVES);
  const drawn = curves.filter((_, position) => position % stride === 0);
  const areNamed = drawn.length < SERIES.length;
  /** @type {PlotSeries[]} */
  const lines = drawn.map(({ name, instance, points }, position) => ({
    ...described(
      name,
      pointsOf(
        points.map(({ value }) => value),
        points.map(({ speedup }) => speedup),
      ),
    ),
    name: areNamed ? name : position === 0 ? "one instance and setting" : undefined,
    colour: SERIES[areNamed ? position : 0],
    line: areNamed ? 1.2 : 0.6,
    radius: areNamed ? 2 : 1,
    open: () => ({ view: "instance", instance }),
  }));
  const values = sweptValues(curves);
  const absent = allCurves
    .filter((curve) => !hasSpeedup(curve))
    .map(({ name }) => shortened(name, 40));
  return plot(
    {
      name: "speed-up",
      title: `The speed-up of each instance over ${over}`,
      height: 360,
      x: { title: over, isLogarithmic: true, ticks: values.length <= 16 ? values : undefined },
      y: { title: `speed-up in ${unquotedName(clock)}`, isLogarithmic: true },
      series: [
        { ...meanLine, name: meanName, colour: INK, line: 3 },
        ...lines,
        ...idealLines(has_ideal ? byBase : []),
      ],
    },
    `Each selected instance and setting against its own ${shortened(over, 40)} = ${byBase.length > 1 ? `${base}, or else its smallest` : base}.`,
    drawn.length < curves.length &&
      ` ${drawn.length} of ${count(curves.length, "curve")} are drawn.`,
    mean.curveCount > 1 &&
      mean.curveCount < curves.length &&
      ` The mean is of the ${mean.curveCount} of ${curves.length} that start at ${base} and have a time at every value.`,
    absent.length > 0 &&
      ` Not shown, for lack of a time that counts there and at another value: ${list(absent, 5)}.`,
  );
}

/** @type {(rows: Curve["points"], clock: Measure) => Child} */
function speedupTable(rows, clock) {
  const isTime = clock.is_of_profiles || clock.is_elapsed;
  /** @type {Column<(typeof rows)[0]>[]} */
  const columns = explained("speedup", [
    { name: "instance", value: (row) => row.instance, show: (row) => instanceLink(row.instance) },
    { name: "other factors", value: (row) => row.others },
    { name: "value", style: "plain", value: (row) => row.value },
    { name: "base", style: "plain", value: (row) => row.base },
    { name: "n", style: "plain", value: (row) => row.n },
    { name: isTime ? "time" : clock.name, style: "number", value: (row) => row.time },
    { name: "speedup", style: "number", value: (row) => row.speedup },
    { name: "efficiency", style: "share", value: (row) => row.efficiency },
  ]);
  return rows.length > 0 && table({ id: "speedup", noun: "point", rows, columns, first: 10 });
}

/** @type {(over: string, sweep: Sweep, swept: Swept) => Phrase[]} */
function selectionNotes(over, { measure }, { counted, curves, allSeries }) {
  const withoutTime = counted.runs.filter((run) => measureOf(measure, run) === null);
  const changed = new Set(
    allSeries.flat().flatMap((point) => (point.hasOtherAnswer ? point.run : [])),
  );
  /** @param {Run} run */
  function reasonOf(run) {
    if (!run.isFinished) return `status ${run.status}`;
    return changed.has(run)
      ? "another answer than at the start of the series"
      : `no ${measure.words} that counts`;
  }
  const estimated = counted.runs.filter((run) => !run.isFinished && measureOf(measure, run));
  const [smallest] = sweptValues(curves);
  const later = curves.filter((curve) => curve.base > smallest).map((curve) => curve.name);
  return [
    waitingNote(measure, counted.runs),
    ...countingNotes(counted),
    ...leftOutNotes(withoutTime.map((run) => ({ run, reason: reasonOf(run) }))),
    later.length > 0 &&
      `no selected run with ${over}=${smallest}, so set against a larger \`base\`: ${list(later, 5)}`,
    estimated.length > 0 &&
      `the time of ${count(estimated.length, "timeout")} is estimated from the repeats that finished`,
  ];
}

/** @type {(series: Series, selected: Selected) => Child[]} */
function speedupBody({ over, curves: sweep, speedup }, selected) {
  const answer = answerFor(speedup, selected);
  if (answer?.error) return [lacking(answer.error)];
  if (!sweep || answerForAll(speedup).error)
    return answer
      ? framed({ ...answer, is_cut: false }, selected, () => [])
      : unanswered(speedup, selected);
  const swept = curvesOf(sweep, allRuns, selected.runs);
  const { counted, curves } = swept;
  const hasAllCurves = counted.unsettled.length === 0;
  if (hasAllCurves && sweptValues(curves).length < 2)
    return [lacking(`a speed-up needs two values of \`${over}\`; widen the selection`)];
  const isChoice = !sweep.has_ideal && !sweep.adds_over_workers && sweep.measure.is_directed;
  const body = [
    hasAllCurves && isChoice && urgentFindings(over, swept).length === 0 && bestValue(over, curves),
    (hasAllCurves || curves.some(hasSpeedup)) && speedupPlot(over, sweep, curves, hasAllCurves),
    speedupTable(
      curves.flatMap((curve) => curve.points),
      sweep.measure,
    ),
  ];
  if (!answer) {
    const words = data.questions[speedup].arguments;
    return [
      conclusion(speedupLead(over, sweep, swept)),
      ...body,
      notes(selectionNotes(over, sweep, swept)),
      sameAs(words, selected),
    ];
  }
  // The `--metric` that keeps the page's clock can give the question an efficiency that the page denies.
  const isDenied = !sweep.has_ideal && rowsOf(answer).some((row) => row.efficiency !== null);
  const lead = isDenied ? speedupLead(over, sweep, swept) : answer.lead;
  // The table replaces the answer's rows.
  return framed({ ...answer, lead, is_cut: false }, selected, () => body);
}

/** @param {Selected} selected */
export function speedupSections(selected) {
  const { sweeps } = timing();
  const factors = sweeps.series.map(({ over }) => over);
  const series = sweeps.series[Math.max(0, factors.indexOf(setting("over") ?? ""))];
  if (!series) return [section("speedup", "Speed-up", lacking(NO_SERIES))];
  const { over, functions } = series;
  const choices = controls(choice("Over", "over", factors, over));
  return [
    section("speedup", "Speed-up", choices, speedupBody(series, selected)),
    answerSection("What stops scaling", functions, selected, { id: "growth", noun: "row" }),
  ];
}
