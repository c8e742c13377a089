// What the script can conclude about a speed-up, where it has no answer from Rust.

import { disagreements } from "page/compute/disagreements.js";
import { capitalised, factor, list, rounded } from "page/compute/format.js";
import { extent, groupBy, largestFirst } from "page/compute/lists.js";
import { pairName } from "page/compute/pairs.js";
import { efficiencyOf, hasSpeedup, meanCurve, widestMean } from "page/compute/speedup.js";
import { paragraph } from "page/dom.js";

const NAMED = 3;
/** A smaller lead over another value may well be noise. */
const CLEAR_LEAD = 1.05;

/** @param {SweepPoint[]} points */
const failureRate = (points) => points.filter(({ run }) => !run.isFinished).length / points.length;

/**
 * What matters more than any speed-up: changed answers, and then the series that finish less often.
 * @type {(over: string, swept: Swept) => {claim: string, figure: Conclusion["figures"][0]}[]}
 */
export function urgentFindings(over, { allSeries, counted }) {
  const unsettled = new Set(counted.unsettled);
  /** @type {string[][]} */
  const [changed, doubtful, failing] = [[], [], []];
  for (const series of allSeries) {
    const [{ run: first, others }] = series;
    const name = `\`${pairName(first.instance, others)}\``;
    const place = (/** @type {SweepPoint} */ { value }) => `${name} at \`${over}=${value}\``;
    const ended = series.filter(({ run }) => !run.isPending).sort((a, b) => a.value - b.value);
    const [base, ...later] = groupBy(ended, (point) => point.value).values();
    const worse = later.find((repeats) => failureRate(repeats) > failureRate(base));
    const other = later.flat().find((point) => point.hasOtherAnswer);
    if (worse) failing.push(place(worse[0]));
    if (!unsettled.has(first.instance)) changed.push(...(other ? [place(other)] : []));
    else if (disagreements(series.map(({ run }) => run)).length > 0) doubtful.push(name);
  }
  const answers = [...changed, ...doubtful];
  const findings = [
    answers.length > 0 && {
      claim: `The answer ${changed.length > 0 ? "changes" : "may change"} on ${answers.length} series as \`${over}\` grows`,
      figure: { label: "changed answers", text: list(answers, NAMED) },
    },
    failing.length > 0 && {
      claim: `Runs fail or time out more often on ${failing.length} series as \`${over}\` grows`,
      figure: { label: "failing more often", text: list(failing, NAMED) },
    },
  ];
  return findings.filter((finding) => finding !== false);
}

/** @type {(over: string, sweep: Sweep, swept: Swept) => Omit<Conclusion, "next">} */
function meanLead(over, { measure, has_ideal, adds_over_workers }, { counted, curves }) {
  const widest = counted.unsettled.length === 0 && widestMean(curves);
  if (!widest) return { headline: "No mean speed-up for these runs", figures: [] };
  const { base, value, mean, speedups } = widest;
  const [from, to] = [base, value].map((end) => `\`${over}=${end}\``);
  const [higher, lower] = mean > 1 ? [from, to] : [to, from];
  const isGain = measure.is_directed && !adds_over_workers;
  const [least, most] = extent(speedups).map((speedup) => speedup.toFixed(2));
  const spread =
    speedups.length > 1
      ? `as the geometric mean of ${speedups.length} series, from ${least} to ${most}`
      : "on one series";
  const efficiency = `${Math.round(100 * efficiencyOf(mean, base, value))}%`;
  const caution = `${measure.words} adds up over the workers, so it does not show how much sooner a run ends`;
  const figures = [
    { label: isGain ? measure.words : "speedup", text: `${factor(mean)} ${spread}` },
    isGain && has_ideal && { label: "efficiency", text: efficiency },
    adds_over_workers && { label: "caution", text: caution },
  ];
  return {
    headline: isGain
      ? `The speedup from ${from} to ${to} is ${factor(mean)}`
      : `${capitalised(measure.words)} is ${factor(Math.max(mean, 1 / mean))} as high at ${higher} as at ${lower}`,
    figures: figures.filter((figure) => figure !== false),
  };
}

/** @type {(over: string, sweep: Sweep, swept: Swept) => Conclusion} */
export function speedupLead(over, sweep, swept) {
  const [findings, lead] = [urgentFindings(over, swept), meanLead(over, sweep, swept)];
  if (findings.length === 0) return { ...lead, next: null };
  const figures = [
    ...findings.map(({ figure }) => figure),
    { label: "otherwise", text: lead.headline },
    ...lead.figures,
  ];
  return { headline: findings[0].claim, figures, next: null };
}

/**
 * Where no speed-up is ideal, the reader wants to know which value to use.
 * @type {(over: string, curves: Curve[]) => Child}
 */
export function bestValue(over, curves) {
  const [[base, curvesFromBase] = [0, []]] = largestFirst(
    groupBy(curves.filter(hasSpeedup), (curve) => curve.base),
  );
  const { values, speedups, curveCount } = meanCurve(curvesFromBase);
  if (curveCount === 0) return null;
  const best = speedups.indexOf(Math.max(...speedups));
  const near = values.filter((_, step) => CLEAR_LEAD * speedups[step] >= speedups[best]);
  const names = near.map((value) => `\`${over}=${value}\``);
  const gain = `, with a speed-up of ${rounded(speedups[best])} over ${base}`;
  const claim =
    near.length > 1
      ? `no value is clearly best: ${list(names, 6)} are within 5% of each other`
      : `the best value is ${names[0]}`;
  const text = claim + (near[0] === base ? "" : gain);
  const mean = `On the geometric mean of ${curveCount} curves, ${text}.`;
  return Object.assign(paragraph(curveCount > 1 ? mean : `${capitalised(text)}.`), { id: "best" });
}
