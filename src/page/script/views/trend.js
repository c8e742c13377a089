// One function's share against one feature, factor or tag.

import { rowsOf } from "page/answers.js";
import { BLUE } from "page/colours.js";
import { count, percent, qualified, shortened } from "page/compute/format.js";
import { extent, groupBy, sortedUnique, unique } from "page/compute/lists.js";
import { codeOf } from "page/compute/runs.js";
import { isLowerBound, shareOf } from "page/compute/shares.js";
import { data, findFunction, functions, instanceField, shares } from "page/data.js";
import { lacking } from "page/dom.js";
import { axis, logAxis, namedAxis, plot } from "page/plot.js";

/** If the largest value is over this many times the smallest, the axis is logarithmic. */
const WIDE_RANGE = 30;
const GOLDEN_RATIO = 0.618034;

/** The fields that a share can be plotted against, features first. */
export const predictors = ["feature", "factor", "tag", "run"].flatMap((kind) =>
  data.fields.filter(
    (field) => field.kind === kind && field !== instanceField && field.texts.length > 1,
  ),
);

/** Each test of `correlate`, strongest first, with its function's position and its field. */
export const correlations = rowsOf(data.answers.correlate).map((row) => ({
  row,
  position: findFunction(qualified(row.function, row.module)),
  field: predictors.find((field) => field.name === row.feature),
}));

/** @type {(field: Field, codes: number[]) => {x: number[], xaxis: object}} */
function horizontal({ id, numbers, texts }, codes) {
  if (numbers) {
    const x = codes.map((code) => numbers[code]);
    const [least, most] = extent(x);
    const isWide = least > 0 && most > WIDE_RANGE * least;
    return { x, xaxis: isWide ? logAxis(id, [least, most]) : axis(id) };
  }
  const categories = sortedUnique(codes);
  const places = new Map(categories.map((code, place) => [code, place]));
  const jitter = (/** @type {number} */ point) => 0.4 * (((point * GOLDEN_RATIO) % 1) - 0.5);
  const x = codes.map((code, point) => Number(places.get(code)) + jitter(point));
  const names = categories.map((code) => texts[code]);
  return { x, xaxis: namedAxis(id, names, 20) };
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
  const [codes, y] = [points.map((point) => point.code), points.map((point) => point.share)];
  const { x, xaxis } = horizontal(field, codes);
  const title = `share of ${shortened(functions[position].name, 28)}`;
  const marker = { color: BLUE, opacity: 0.6, size: points.length > 300 ? 4 : 7 };
  const unknown = instances.length - unique(points.map((point) => point.name)).length;
  return plot(
    {
      name: "share-against-feature",
      description: `The share of ${functions[position].name} against ${field.id}`,
      height: 300,
      traces: [{ x, y, mode: "markers", cliponaxis: false, marker }],
      layout: { xaxis, yaxis: axis(title, { tickformat: ".2~%", rangemode: "tozero" }) },
      tip: ({ pointNumber }) => {
        const { name, code, share } = points[pointNumber];
        return [name, `${percent(share)} at ${field.id} = ${field.texts[code]}`];
      },
      open: ({ pointNumber }) => ({ view: "instance", instance: points[pointNumber].name }),
    },
    caption,
    unknown > 0 &&
      ` Not shown: ${count(unknown, "instance")} where the value or the share is unknown.`,
  );
}
