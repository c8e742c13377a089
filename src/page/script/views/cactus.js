// How many instances each side finishes within a given time.

import { inCaption, unsettledText, waitingNote } from "page/caveats.js";
import { GREY, SERIES } from "page/colours.js";
import { disagreements } from "page/compute/disagreements.js";
import { axisTitle, count, list, rounded, shortened, unquotedName } from "page/compute/format.js";
import { extent } from "page/compute/lists.js";
import { runsOfSides, solvedCurves } from "page/compute/pairs.js";
import { allRuns } from "page/data.js";
import { html, lacking } from "page/dom.js";
import { plot } from "page/plots/plot.js";
import { timing } from "page/selected.js";
import { disagreementText } from "page/views/run_faults.js";

/**
 * @param {Side[]} sides The base, the new side, and then the others.
 * @param {Measure | undefined} scatterMeasure
 * @param {Run[]} runs
 */
export function cactus(sides, scatterMeasure, runs) {
  const { clock, clock_error } = timing();
  if (!clock) return clock_error && lacking(clock_error);
  const { words } = clock;
  if (clock.is_better_higher)
    return lacking(
      `there is no cactus plot, since that needs a cost and ${words} is better when higher`,
    );
  if (clock.solving.error) return lacking(clock.solving.error);
  const solving = solvedCurves(sides, clock, allRuns, runs);
  const { instanceCount, curves, counted, limit } = solving;
  if (counted.unsettled.length > 0)
    return lacking(`there is no cactus plot: ${unsettledText(counted.unsettled)}`);
  if (solving.hasUnlikeLimits)
    return lacking({
      what: "there is no cactus plot, since the runs had different time limits",
      fix: "choose one `timeout` in the filters at the top",
    });
  const times = curves.flatMap(({ steps }) => steps.map((step) => step.time));
  if (times.length === 0)
    return lacking(`no selected instance has ${words} and a run on both sides`);
  /** @type {PlotSeries[]} */
  const series = curves.map(({ name, steps }, position) => ({
    name: position < SERIES.length ? name : undefined,
    points: steps.map((step) => ({ x: step.solved, y: step.time })),
    colour: SERIES[position] ?? GREY,
    line: position < 2 ? 2.5 : 1,
    symbol: instanceCount > 100 ? undefined : position === 1 ? "square" : "dot",
    radius: position < 2 ? 2.5 : 1.5,
    tip: (point) => {
      const { name: last, time, solved } = steps[point];
      const progress = `${Number(solved.toFixed(2))} finished within ${rounded(time)}`;
      return [name, `${progress}, the last being ${last}`];
    },
  }));
  const [title, [least]] = [axisTitle(clock), extent(times)];
  const finishedNone = curves
    .filter(({ steps }) => steps.length === 0)
    .map(({ name }) => shortened(name, 40));
  const isOtherMeasure =
    scatterMeasure &&
    (scatterMeasure.other_name !== clock.other_name ||
      scatterMeasure.is_elapsed !== clock.is_elapsed);
  const absent = sides.length - curves.length;
  const drawnSides = sides.filter((side) => curves.some(({ name }) => name === side.name));
  const drawn = runsOfSides(drawnSides, counted.runs);
  const found = disagreements(drawn);
  return plot(
    {
      name: "cactus",
      title: `The instances that each config finishes, by ${unquotedName(clock)}`,
      height: 380,
      x: { title: "instances finished", isWhole: true, includes: [0, instanceCount] },
      y: { title, isLogarithmic: least > 0 },
      series,
    },
    clock.is_directed && "Lower and further right is better. ",
    `On the ${count(instanceCount, "instance")} that both sides ran; one counts by the part of its repeats that finished.`,
    limit < Infinity && ` A run over the limit of ${limit} counts as unfinished.`,
    found.length > 0 &&
      html(
        "b",
        {},
        inCaption(
          `a run counts whatever it answers, and answers differ on ${disagreementText(found)}`,
        ),
      ),
    inCaption(waitingNote(clock, drawn)),
    isOtherMeasure &&
      html("b", {}, ` This is ${title}, and the other plot is in ${axisTitle(scatterMeasure)}.`),
    finishedNone.length > 0 && ` Finished none: ${list(finishedNone, 5)}.`,
    curves.length > SERIES.length && " The other configs are grey.",
    absent > 0 && ` Not shown: ${count(absent, "config")} without a selected run of each.`,
  );
}
