// Speed-up curves, by the rule of `speedup`: the mean of the finished repeats, against the smallest value.

import { setting } from "page/address.js";
import { answerTable, framed } from "page/answers.js";
import { clockFor } from "page/clocks.js";
import { GREY, INK, SERIES } from "page/colours.js";
import { data, instanceOf } from "page/data.js";
import { choice, controls, instanceLink, lacking, section } from "page/dom.js";
import { count, list, percent, rounded, shortened } from "page/format.js";
import { extent, geometricMean, groupBy, mean, unique } from "page/lists.js";
import { label, logAxis, plot } from "page/plot.js";
import { table } from "page/table.js";
import { outcome } from "page/views/pairs.js";

/** @import { Selected } from "page/selection.js" */

const NO_SERIES =
  "a speed-up needs a numeric factor, such as threads\nfix: run `hotspotdb record --param threads=1,2,4`, or load with `{threads}` in --pattern";
/** More curves would only blot out each other. */
const MAX_CURVES = 200;

/** @type {(points: Series["points"], clock: Measure) => ReturnType<typeof curve>[]} */
const curvesOf = (points, clock) =>
  [...groupBy(points, ([run, others]) => JSON.stringify([instanceOf(run), others])).values()].map(
    (own) => curve(own, clock),
  );

/**
 * @param {Series["points"]} runs Of one instance and one setting of the other factors.
 * @param {Measure} clock
 */
function curve(runs, clock) {
  const [instance, others] = [instanceOf(runs[0][0]), runs[0][1]];
  const direction = clock.is_better_higher ? -1 : 1;
  const means = [...groupBy(runs, (own) => own[2])].map(([value, own]) => {
    const times = outcome(
      own.map(([run]) => run),
      clock,
    ).measured.map((run) => Number(clock.values[run]));
    return { value, n: times.length, time: times.length > 0 ? mean(times) : null };
  });
  const [base] = means.sort((a, b) => a.value - b.value);
  const points = means.map((own) => {
    const speedup = base.time && own.time && (base.time / own.time) ** direction;
    return {
      ...own,
      instance,
      others,
      speedup,
      efficiency: speedup && (speedup * base.value) / own.value,
    };
  });
  return {
    instance,
    name: others ? `${instance} (${others})` : instance,
    base: base.value,
    points,
  };
}

/** @type {(over: string, clock: Measure, all: ReturnType<typeof curve>[]) => HTMLElement} */
function figure(over, { words }, all) {
  const curves = all.filter(({ points }) =>
    points.slice(1).some((point) => point.speedup !== null),
  );
  if (curves.length === 0)
    return lacking(
      `no selected instance has ${words} at its smallest \`${over}\` and at another; widen the selection`,
    );
  /** @type {(own: typeof curves) => number[]} */
  const valuesOf = (own) =>
    unique(own.flatMap(({ points }) => points.map((point) => point.value))).sort((a, b) => a - b);
  // A mean and an ideal line hold only for curves that start at the same value.
  const byBase = [...groupBy(curves, (own) => own.base)].sort((a, b) => b[1].length - a[1].length);
  const [[base, usual]] = byBase;
  const [values, ticks] = [valuesOf(usual), valuesOf(curves)];
  const at = (/** @type {(typeof curves)[0]} */ { points }, /** @type {number} */ value) =>
    points.find((own) => own.value === value)?.speedup ?? null;
  const complete = usual.filter((own) => values.every((value) => at(own, value) !== null));
  const means =
    complete.length > 1
      ? values.map((value) => geometricMean(complete.map((own) => Number(at(own, value)))))
      : [];
  const drawn = curves.filter(
    (_, position) => position % Math.ceil(curves.length / MAX_CURVES) === 0,
  );
  const isNamed = drawn.length < SERIES.length;
  const traces = [
    ...drawn.map(({ name, points }, position) => ({
      name: label(name, 36),
      x: points.map((point) => point.value),
      y: points.map((point) => point.speedup),
      mode: "lines+markers",
      line: { color: isNamed ? SERIES[position] : SERIES[0], width: 1.2 },
      marker: { size: 5 },
      opacity: isNamed ? 1 : 0.35,
      showlegend: isNamed,
    })),
    {
      name: `geometric mean of ${complete.length}`,
      x: values,
      y: means,
      mode: "lines+markers",
      line: { color: INK, width: 3 },
    },
    ...byBase.map(([start, own], position) => {
      const x = valuesOf(own);
      return {
        name: "ideal",
        x,
        y: x.map((value) => value / start),
        mode: "lines",
        line: { color: GREY, dash: "dash" },
        showlegend: position === 0,
      };
    }),
  ];
  const speedups = traces.flatMap((trace) => trace.y.flatMap((speedup) => speedup ?? []));
  const onAxes = new Set(curves);
  const absent = all.filter((own) => !onAxes.has(own)).map((own) => shortened(own.name, 40));
  return plot(
    {
      name: "speed-up",
      description: `The speed-up of each instance over ${over}`,
      height: 420,
      traces,
      layout: {
        xaxis: logAxis(
          over,
          extent(ticks),
          ticks.length <= 16 ? { tickvals: ticks, ticktext: ticks.map(String) } : {},
        ),
        yaxis: logAxis(`speed-up in ${words.replaceAll("`", "")}`, extent(speedups)),
        showlegend: true,
        legend: { x: 0.01, y: 0.99, bgcolor: "rgba(255,255,255,0.7)" },
      },
      tip: ({ curveNumber, pointNumber }) => {
        const { name, x, y } = traces[curveNumber];
        const [value, speedup] = [x[pointNumber], Number(y[pointNumber])];
        return [
          drawn[curveNumber]?.name ?? name,
          `${rounded(speedup)} at ${over} = ${value}, an efficiency of ${percent((speedup * x[0]) / value)}`,
        ];
      },
      open: ({ curveNumber }) =>
        drawn[curveNumber] && { view: "instance", instance: drawn[curveNumber].instance },
    },
    `Each selected instance and setting against its own ${shortened(over, 40)} = ${byBase.length > 1 ? `${base}, or else its smallest` : base}.`,
    drawn.length < curves.length &&
      ` ${drawn.length} of ${count(curves.length, "curve")} are drawn.`,
    means.length > 0 &&
      complete.length < curves.length &&
      ` The mean is of the ${complete.length} of ${curves.length} that start at ${base} and finished at every value.`,
    absent.length > 0 &&
      ` Not shown, for lack of a time there and at another value: ${list(absent, 5)}.`,
  );
}

/** @param {Selected} selected */
export function speedupSections(selected) {
  const all = data.sweeps.series;
  const series = all.find(({ over }) => over === setting("over")) ?? all[0];
  if (!series) return [section("speedup", "Speed-up", lacking(NO_SERIES))];
  const { speedup, functions } = series;
  const points = series.points.filter(([run]) => selected.has[run]);
  const runs = points.map(([run]) => run);
  const clock = clockFor(runs);
  if (typeof clock === "string") return [section("speedup", "Speed-up", lacking(clock))];
  const curves = curvesOf(points, clock);
  const rows = curves.flatMap((own) => own.points);
  const listed = table({
    id: "speedup",
    noun: "point",
    rows,
    first: 10,
    columns: [
      { name: "instance", value: (row) => row.instance, show: (row) => instanceLink(row.instance) },
      { name: "other factors", value: (row) => row.others },
      { name: "value", style: "plain", value: (row) => row.value },
      { name: "n", style: "plain", value: (row) => row.n },
      {
        name: clock.is_of_profiles || clock.words === "elapsed time" ? "time" : clock.name,
        style: "number",
        value: (row) => row.time,
      },
      { name: "speedup", style: "number", value: (row) => row.speedup },
      { name: "efficiency", style: "share", value: (row) => row.efficiency },
    ],
  });
  const body =
    speedup.error === null ? [figure(series.over, clock, curves), rows.length > 0 && listed] : [];
  const lost = runs.length - outcome(runs, clock).measured.length;
  const ofSelection = [
    ...(lost > 0
      ? [`left out, for not finishing with a value of ${clock.words}: ${count(lost, "run")}`]
      : []),
    ...(clock.is_of_profiles
      ? [`this is ${clock.words}, which adds up over threads, and not elapsed time`]
      : []),
  ];
  const shown = selected.isWhole ? speedup : { ...speedup, lead: null, notes: ofSelection };
  return [
    section(
      "speedup",
      "Speed-up",
      controls(
        choice(
          "Over",
          "over",
          all.map(({ over }) => over),
          series.over,
        ),
      ),
      framed(
        { ...shown, is_cut: false },
        selected,
        body,
        selected.isWhole || speedup.error === null,
      ),
    ),
    section(
      "growth",
      "What stops scaling",
      framed(functions, selected, [answerTable(functions, { id: "growth", noun: "row" })]),
    ),
  ];
}
