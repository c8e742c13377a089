// How many instances each side finishes within a given time.

import { clockFor } from "page/clocks.js";
import { GREY, SERIES } from "page/colours.js";
import { isFinished } from "page/data.js";
import { html, lacking } from "page/dom.js";
import { count, list, rounded, shortened, titled } from "page/format.js";
import { extent } from "page/lists.js";
import { axis, label, logAxis, plot } from "page/plot.js";
import { problemsOf } from "page/views/pairs.js";

/**
 * @param {Side[]} family The base, the new side, and then the others.
 * @param {Measure | undefined} judged What the verdict is in.
 * @param {number[]} runs
 */
export function cactus(family, judged, runs) {
  const clock = clockFor(runs);
  if (typeof clock === "string") return lacking(clock);
  const { values, words } = clock;
  if (clock.is_better_higher)
    return lacking(
      `there is no cactus plot, since that needs a cost and ${words} is better when higher`,
    );
  const problems = problemsOf(family, runs);
  const isScored = (/** @type {number[]} */ own) =>
    own.length > 0 && own.every((run) => !isFinished(run) || values[run] !== null);
  // Curves can be compared only on the same instances, which another side must not take from the first two.
  const shared = problems.filter((problem) => problem.runs.slice(0, 2).every(isScored));
  const positions = [...family.keys()].filter((side) =>
    shared.every((problem) => isScored(problem.runs[side])),
  );
  const curves = positions.map((side) => {
    const steps = shared.flatMap(({ name, runs: all }) =>
      all[side]
        .filter(isFinished)
        .map((run) => ({ name, time: Number(values[run]), part: 1 / all[side].length })),
    );
    let solved = 0;
    return steps
      .sort((a, b) => a.time - b.time)
      .map((step) => ({ ...step, solved: (solved += step.part) }));
  });
  const times = curves.flat().map((step) => step.time);
  if (times.length === 0)
    return lacking(`no selected instance has ${words} and a run on both sides`);
  const traces = curves.map((steps, position) => ({
    name: label(family[positions[position]].name, 32),
    mode: shared.length > 100 ? "lines" : "lines+markers",
    x: steps.map((step) => step.solved),
    y: steps.map((step) => step.time),
    line: { color: SERIES[position] ?? GREY, width: position < 2 ? 2.5 : 1 },
    marker: { size: position < 2 ? 5 : 3 },
    showlegend: position < SERIES.length,
    legendrank: position,
  }));
  const [title, [least, most]] = [titled(words), extent(times)];
  const idle = positions
    .filter((_, position) => curves[position].length === 0)
    .map((side) => shortened(family[side].name, 40));
  const absent = family.length - positions.length;
  return plot(
    {
      name: "cactus",
      description: `How many instances each config finishes within each ${title}`,
      height: 460,
      // The base and the new side are drawn last, on top.
      traces: traces.toReversed(),
      layout: {
        xaxis: axis("instances finished", {
          range: [0, shared.length * 1.02],
          ...(shared.length < 8 && { dtick: 1 }),
        }),
        yaxis: least > 0 ? logAxis(title, [least, most]) : axis(title),
        showlegend: true,
        legend: { orientation: "h", y: 1, yanchor: "bottom" },
      },
      tip: ({ curveNumber, pointNumber }) => {
        const curve = curves.length - 1 - curveNumber;
        const { name, time, solved } = curves[curve][pointNumber];
        return [
          family[positions[curve]].name,
          `${Number(solved.toFixed(2))} finished within ${rounded(time)}, the last being ${name}`,
        ];
      },
    },
    `Lower and further right is better. On the ${count(shared.length, "instance")} that both sides ran; one counts by the part of its repeats that finished.`,
    judged &&
      judged.words !== words &&
      html("b", {}, ` This is ${titled(words)}, and the verdict is in ${titled(judged.words)}.`),
    idle.length > 0 && ` Finished none: ${list(idle, 5)}.`,
    positions.length > SERIES.length && " The other configs are grey.",
    absent > 0 && ` Not shown: ${count(absent, "config")} without a selected run of each.`,
  );
}
