// One function's share against one feature, factor or tag.

import { BLUE } from "page/colours.js";
import { data, functions, instanceField } from "page/data.js";
import { lacking } from "page/dom.js";
import { count, percent, shortened } from "page/format.js";
import { extent, groupBy, unique } from "page/lists.js";
import { shares } from "page/matrix.js";
import { axis, logAxis, namedAxis, plot } from "page/plot.js";
import { isCut, shareOf } from "page/shares.js";

/** Over a wider range of positive values, most would crowd at the left of a linear axis. */
const WIDE_RANGE = 30;
const GOLDEN_RATIO = 0.618034;

/** What a share can be set against: the features first. */
export const predictors = ["feature", "factor", "tag", "run"].flatMap((kind) =>
  data.fields.filter(
    (field) => field.kind === kind && field !== instanceField && field.texts.length > 1,
  ),
);

/**
 * A point is an instance, or those of its runs that have one value.
 * @param {number} position Of the function.
 * @param {Field} field
 * @param {import("page/shares.js").Instance[]} instances
 * @param {import("page/dom.js").Child[]} caption
 */
export function trend(position, field, instances, caption = []) {
  const { name: function_ } = functions[position];
  const isKnown = (/** @type {number} */ run) => field.codes[run] >= 0 && !isCut([run], position);
  const points = instances.flatMap(({ name, runs }) =>
    [...groupBy(runs.filter(isKnown), (run) => field.codes[run])].map(([code, own]) => ({
      name,
      code,
      share: shareOf(shares, own, position),
    })),
  );
  if (points.length === 0)
    return lacking(`no selected instance has both this share and \`${field.id}\``);
  const codes = unique(points.map((point) => point.code)).sort((a, b) => a - b);
  const places = new Map(codes.map((code, place) => [code, place]));
  const x = points.map(
    ({ code }, at) =>
      field.numbers?.[code] ?? Number(places.get(code)) + 0.4 * (((at * GOLDEN_RATIO) % 1) - 0.5),
  );
  const [least, most] = extent(x);
  const numeric = () =>
    least > 0 && most > WIDE_RANGE * least ? logAxis(field.id, [least, most]) : axis(field.id);
  const unknown = instances.length - unique(points.map((point) => point.name)).length;
  const options = {
    name: "share-against-feature",
    description: `The share of ${function_} against ${field.id}`,
    height: 300,
    traces: [
      {
        x,
        y: points.map((point) => point.share),
        mode: "markers",
        cliponaxis: false,
        marker: { color: BLUE, opacity: 0.6, size: points.length > 300 ? 4 : 7 },
      },
    ],
    layout: {
      xaxis: field.numbers
        ? numeric()
        : namedAxis(
            field.id,
            codes.map((code) => field.texts[code]),
            20,
          ),
      yaxis: axis(`share of ${shortened(function_, 28)}`, {
        tickformat: ".2~%",
        rangemode: "tozero",
      }),
    },
    tip: (/** @type {PlotPoint} */ { pointNumber }) => {
      const { name, code, share } = points[pointNumber];
      return [name, `${percent(share)} at ${field.id} = ${field.texts[code]}`];
    },
    open: (/** @type {PlotPoint} */ { pointNumber }) => ({
      view: "instance",
      instance: points[pointNumber].name,
    }),
  };
  return plot(
    options,
    caption,
    unknown > 0 &&
      ` Not shown: ${count(unknown, "instance")} where the value or the share is unknown.`,
  );
}
