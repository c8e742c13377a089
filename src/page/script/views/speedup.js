// Speed-up curves, by the rule of `speedup`: the mean of the finished repeats, against the smallest value.

import { setting } from "page/address.js";
import { answerTable, framed } from "page/answers.js";
import { GREY, INK, SERIES } from "page/colours.js";
import { data, instanceOf } from "page/data.js";
import { choice, controls, instanceLink, lacking, section } from "page/dom.js";
import { count, list, percent, rounded, shortened } from "page/format.js";
import { extent, geometricMean, groupBy, mean, unique } from "page/lists.js";
import { label, logAxis, plot } from "page/plot.js";
import { table } from "page/table.js";

/** @import { Selected } from "page/selection.js" */

const NO_SERIES =
  "a speed-up needs a numeric factor, such as threads\nfix: run `hotspotdb record --param threads=1,2,4`, or load with `{threads}` in --pattern";
/** More curves would only blot out each other. */
const MAX_CURVES = 200;

/** @type {(series: Series, selected: Selected) => ReturnType<typeof curve>[]} */
const curvesOf = (series, selected) =>
  [...groupBy(series.points.filter(([run]) => selected.has[run]), ([run, others]) => JSON.stringify([instanceOf(run), others])).values()].map((own) =>
    curve(own, series.direction),
  );

/**
 * @param {Series["points"]} runs Of one instance and one setting of the other factors.
 * @param {number} direction
 */
function curve(runs, direction) {
  const [instance, others] = [instanceOf(runs[0][0]), runs[0][1]];
  const means = [...groupBy(runs, (own) => own[2])].map(([value, own]) => {
    const times = own.flatMap((run) => run[3] ?? []);
    return { value, n: times.length, time: times.length > 0 ? mean(times) : null };
  });
  const [base] = means.sort((a, b) => a.value - b.value);
  const points = means.map((own) => {
    const speedup = base.time && own.time && (base.time / own.time) ** direction;
    return { ...own, instance, others, speedup, efficiency: speedup && (speedup * base.value) / own.value };
  });
  return { instance, name: others ? `${instance} (${others})` : instance, base: base.value, points };
}

/** @type {(series: Series, all: ReturnType<typeof curve>[]) => HTMLElement} */
function figure({ over, words }, all) {
  const usable = all.filter(({ points }) => points.slice(1).some((point) => point.speedup !== null));
  if (usable.length === 0) return lacking(`no selected instance has ${words} at its smallest \`${over}\` and at another; widen the selection`);
  // One ideal line holds only for curves that start at the same value.
  const [base] = extent(usable.map((own) => own.base));
  const curves = usable.filter((own) => own.base === base);
  const values = unique(curves.flatMap(({ points }) => points.map((point) => point.value))).sort((a, b) => a - b);
  const at = (/** @type {(typeof curves)[0]} */ { points }, /** @type {number} */ value) => points.find((own) => own.value === value)?.speedup ?? null;
  const complete = curves.filter((own) => values.every((value) => at(own, value) !== null));
  const means = complete.length > 1 ? values.map((value) => geometricMean(complete.map((own) => Number(at(own, value))))) : [];
  const drawn = curves.filter((_, position) => position % Math.ceil(curves.length / MAX_CURVES) === 0);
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
    { name: `geometric mean of ${complete.length}`, x: values, y: means, mode: "lines+markers", line: { color: INK, width: 3 } },
    { name: "ideal", x: values, y: values.map((value) => value / base), mode: "lines", line: { color: GREY, dash: "dash" } },
  ];
  const speedups = [...drawn.flatMap(({ points }) => points.flatMap((point) => point.speedup ?? [])), values[values.length - 1] / base];
  const onAxes = new Set(curves);
  const absent = all.filter((own) => !onAxes.has(own)).map((own) => shortened(own.name, 40));
  return plot(
    {
      name: "speed-up",
      description: `The speed-up of each instance over ${over}`,
      height: 420,
      traces,
      layout: {
        xaxis: logAxis(over, extent(values), values.length <= 16 ? { tickvals: values, ticktext: values.map(String) } : {}),
        yaxis: logAxis(`speed-up in ${words.replaceAll("`", "")}`, extent(speedups)),
        showlegend: true,
        legend: { x: 0.01, y: 0.99, bgcolor: "rgba(255,255,255,0.7)" },
      },
      tip: ({ curveNumber, pointNumber }) => {
        const { name, x, y } = traces[curveNumber];
        const [value, speedup] = [x[pointNumber], Number(y[pointNumber])];
        return [drawn[curveNumber]?.name ?? name, `${rounded(speedup)} at ${over} = ${value}, an efficiency of ${percent((speedup * base) / value)}`];
      },
      open: ({ curveNumber }) => drawn[curveNumber] && { view: "instance", instance: drawn[curveNumber].instance },
    },
    `Each selected instance and setting against its own ${shortened(over, 40)} = ${base}.`,
    drawn.length < curves.length && ` ${drawn.length} of ${count(curves.length, "curve")} are drawn.`,
    means.length > 0 && complete.length < curves.length && ` The mean is of the ${complete.length} of ${curves.length} that finished at every value.`,
    absent.length > 0 && ` Not shown, for lack of a time there and at another value: ${list(absent, 5)}.`,
  );
}

/** @param {Selected} selected */
export function speedupSections(selected) {
  const all = data.sweeps.series;
  const series = all.find(({ over }) => over === setting("over")) ?? all[0];
  if (!series) return [section("speedup", "Speed-up", lacking(NO_SERIES))];
  const { speedup, functions } = series;
  const curves = curvesOf(series, selected);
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
      { name: "time", style: "number", value: (row) => row.time },
      { name: "speedup", style: "number", value: (row) => row.speedup },
      { name: "efficiency", style: "share", value: (row) => row.efficiency },
    ],
  });
  const body = speedup.error === null ? [figure(series, curves), rows.length > 0 && listed] : [];
  return [
    section(
      "speedup",
      "Speed-up",
      controls(choice("Over", "over", all.map(({ over }) => over), series.over)),
      framed({ ...speedup, is_cut: false, lead: selected.isWhole ? speedup.lead : null }, selected, body, true),
    ),
    section("growth", "What stops scaling", framed(functions, selected, [answerTable(functions, { id: "growth", noun: "row" })])),
  ];
}
