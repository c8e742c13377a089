// One function's share against one feature, factor or tag.

import { rowsOf } from "page/answers.js";
import { caveats } from "page/caveats.js";
import { BLUE } from "page/colours.js";
import { count, percent, qualified } from "page/compute/format.js";
import { extent, groupBy, sortedUnique, unique } from "page/compute/lists.js";
import { codeOf } from "page/compute/runs.js";
import { isLowerBound, shareOf } from "page/compute/shares.js";
import { data, distinctName, findFunction, instanceField, shares } from "page/data.js";
import { lacking } from "page/dom.js";
import { plot } from "page/plots/plot.js";
import { readSelection } from "page/selected.js";

/** If the largest value is over this many times the smallest, the axis is logarithmic. */
const WIDE_RANGE = 30;
const GOLDEN_RATIO = 0.618034;

/** The fields that a share can be plotted against, features first. */
export const predictors = ["feature", "factor", "tag", "run"].flatMap((kind) =>
  data.fields.filter(
    (field) => field.kind === kind && field !== instanceField && field.texts.length > 1,
  ),
);

/** @param {Answer} answer Each of its tests, strongest first, gets its function's position and its field. */
export const testsOf = (answer) =>
  rowsOf(answer).map((row) => ({
    row,
    position: findFunction(qualified(row.function, row.module)),
    field: predictors.find((field) => field.name === row.feature),
  }));

/** @type {(field: Field, codes: number[]) => {x: number[], axis: Axis}} */
function horizontal({ id, numbers, texts }, codes) {
  if (numbers) {
    const x = codes.map((code) => numbers[code]);
    const [least, most] = extent(x);
    const isWide = least > 0 && most > WIDE_RANGE * least;
    return { x, axis: { title: id, isLogarithmic: isWide } };
  }
  const categories = sortedUnique(codes);
  const places = new Map(categories.map((code, place) => [code, place]));
  const jitter = (/** @type {number} */ point) => 0.4 * (((point * GOLDEN_RATIO) % 1) - 0.5);
  const x = codes.map((code, point) => Number(places.get(code)) + jitter(point));
  const names = categories.map((code) => texts[code]);
  return { x, axis: { title: id, names } };
}

/**
 * A point is an instance, or those of its runs that have the same value of the field.
 * @type {(position: number, field: Field, instances: Instance[], caption?: Child[]) => HTMLElement}
 */
export function trend(position, field, instances, caption = []) {
  /** @param {Run} run */
  const isKnown = (run) => codeOf(field, run) >= 0 && !isLowerBound(shares, [run], position);
  const points = instances.flatMap(({ name, runs }) => {
    const groups = [...groupBy(runs.filter(isKnown), (run) => codeOf(field, run))];
    return groups.map(([code, group]) => ({ name, code, share: shareOf(shares, group, position) }));
  });
  if (points.length === 0)
    return lacking(`no selected instance has both this share and \`${field.id}\``);
  points.sort((a, b) => a.code - b.code);
  const { x, axis } = horizontal(
    field,
    points.map((point) => point.code),
  );
  const unknown = instances.length - unique(points.map((point) => point.name)).length;
  return plot(
    {
      name: "share-against-feature",
      title: `The share of ${distinctName(position)} against ${field.id}`,
      caveats: () => caveats(shares, instances, readSelection().runs, "samples"),
      height: 240,
      x: axis,
      y: { title: "share of the instance", isShare: true, includes: [0] },
      series: [
        {
          points: points.map(({ share }, point) => ({ x: x[point], y: share })),
          colour: BLUE,
          symbol: "dot",
          radius: points.length > 300 ? 1 : 3,
          isHollow: points.length <= 300,
          tip: (point) => {
            const { name, code, share } = points[point];
            return [name, `${percent(share)} at ${field.id} = ${field.texts[code]}`];
          },
          open: (point) => ({ view: "instance", instance: points[point].name }),
        },
      ],
    },
    caption,
    unknown > 0 &&
      ` Not shown: ${count(unknown, "instance")} where the value or the share is unknown.`,
  );
}
