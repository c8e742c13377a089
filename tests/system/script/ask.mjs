// Answers a question from a page's data with the modules of `src/page/script/compute`.
// Usage: node ask.mjs PAGE ADDRESS QUESTION [ARGUMENT...]. It prints JSON with Rust's column names.

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { display, shortened } from "page/compute/format.js";
import { gridOf } from "page/compute/grid.js";
import { groupBy, sum } from "page/compute/lists.js";
import { decodeMatrix } from "page/compute/matrix.js";
import { meanRatio, pairOutcomes, runsOfSides, solvedCurves } from "page/compute/pairs.js";
import { applyRulings } from "page/compute/rulings.js";
import { effectiveSamples, meanTime, runsOf } from "page/compute/runs.js";
import { select } from "page/compute/selection.js";
import * as share from "page/compute/shares.js";
import { curvesOf, meanCurve } from "page/compute/speedup.js";
import { inclusiveWeights, matchedWeight, pairedWeights } from "page/compute/stacks.js";

const [pagePath, address, question, ...questionArguments] = process.argv.slice(2);
const page = readFileSync(pagePath, "utf8");
const unpack = (name) =>
  gunzipSync(Buffer.from(page.match(`id="packed-${name}">([^<]*)`)[1], "base64"));

const data = JSON.parse(unpack("data"));
const { profiles, configs, comparisons } = data;
const [{ clock, sweeps }] = data.timings;
const allRuns = runsOf(data);
const [shares, stacks, calls, lines] = ["shares", "stacks", "calls", "lines"].map((name) =>
  decodeMatrix(profiles[name], unpack(name)),
);
const { runs, condition } = select([...new URLSearchParams(address)], data.fields, allRuns);
const { parents, functions: pathFunctions } = profiles.paths;

const nameOf = (position) => profiles.functions[position][0];
const labelOf = (position) => ({
  function: nameOf(position),
  module: profiles.functions[position][1],
});
const positionOf = (wanted) => profiles.functions.findIndex(([name]) => name === wanted);
const sidesOf = (names) =>
  names.map((name) => comparisons.sides.find((side) => side.name === name));
const stackOf = (path) =>
  path < 0 ? [] : [...stackOf(parents[path]), nameOf(pathFunctions[path])];
const meanStacks = () => share.meanShares(stacks, share.instancesIn(stacks, runs));

const figuresOf = ({ means, maxima, seenIn }, column) => ({
  mean_share: means[column],
  max_share: maxima[column],
  seen_in: seenIn[column],
});

function neighbours(name, listedEnd) {
  const summary = share.summarise(calls, runs);
  return summary.hottestFirst
    .filter((edge) => profiles.edges[edge][1 - listedEnd] === positionOf(name))
    .map((edge) => ({ ...labelOf(profiles.edges[edge][listedEnd]), ...figuresOf(summary, edge) }));
}

function speedupCurves(over) {
  const series = sweeps.series.find((candidate) => candidate.over === over);
  return curvesOf(series.curves, allRuns, runs).curves;
}

function countedInComparison(names) {
  const { pairing } = comparisons.computed.find(({ sides }) =>
    sides.every((side, position) => comparisons.sides[side].name === names[position]),
  );
  const [[name, rulings]] = pairing.clocks;
  const measure = comparisons.measures[name];
  const sideRuns = runsOfSides(sidesOf(names), allRuns);
  return { measure, ...applyRulings(rulings, measure, sideRuns, runs) };
}

const QUESTIONS = {
  condition: () => condition,
  display: (style, numbers) => JSON.parse(numbers).map((number) => display(number, style)),
  shortened: (name, width) => shortened(name, Number(width)),
  top() {
    const ranking = share.rank(shares, runs);
    return ranking.hottestFirst.map((column) => ({
      ...labelOf(column),
      ...figuresOf(ranking, column),
      median_share: share.medianShare(ranking, column, () =>
        share.sortedShares(shares, ranking.instances, column),
      ),
      hot_in: ranking.hotIn[column],
      total_share: ranking.totalShares?.[column] ?? null,
      cpu_time: ranking.cpuTimes?.[column] ?? null,
      wall_time: ranking.wallTimes?.[column] ?? null,
    }));
  },
  function: (name) =>
    share.instancesIn(shares, runs).map((instance) => ({
      instance: instance.name,
      share: share.shareOf(shares, instance.runs, positionOf(name)),
      runs: instance.runs.length,
      samples: effectiveSamples(instance.runs),
    })),
  instance(name) {
    const instances = share.instancesIn(shares, runs);
    const instance = instances.find((candidate) => candidate.name === name);
    const { instanceShares, means, listed } = share.instanceProfile(shares, instance, instances);
    const figures = (column) => ({ share: instanceShares[column], mean_share: means[column] });
    return listed.map((column) => ({ ...labelOf(column), ...figures(column) }));
  },
  instances: () =>
    [...groupBy(runs, (run) => run.instance)].map(([instance, instanceRuns]) => ({
      instance,
      cpu_time: meanTime(instanceRuns, "cpuTime"),
      hottest_share:
        share.hottestOf(
          shares,
          share.instancesIn(shares, runs).find(({ name }) => name === instance),
        )?.share ?? null,
    })),
  callers: (name) => neighbours(name, 0),
  callees: (name) => neighbours(name, 1),
  lines(name) {
    const summary = share.summarise(lines, runs);
    return share.linesOf(profiles, summary.hottestFirst, positionOf(name)).map((column) => {
      const [, file, line] = profiles.places[column];
      return { file, line, mean_share: summary.means[column], seen_in: summary.seenIn[column] };
    });
  },
  paths(name) {
    const weights = inclusiveWeights(parents, meanStacks());
    const isOutermostCall = (path) => stackOf(path).indexOf(name) === stackOf(path).length - 1;
    const paths = [...parents.keys()].filter((path) => weights[path] > 0 && isOutermostCall(path));
    return paths.map((path) => ({ stack: stackOf(path).join(";"), mean_share: weights[path] }));
  },
  inclusive_share: (name) =>
    matchedWeight(parents, meanStacks(), (path) => nameOf(pathFunctions[path]) === name),
  pairs(...names) {
    const pairs = pairOutcomes(sidesOf(names), countedInComparison(names));
    return pairs.flatMap(({ key, outcomes }) => {
      const [instance, config] = JSON.parse(key);
      const [base, next] = outcomes.map((outcome) => outcome.geomean);
      return base && next ? [{ instance, config, base, new: next, ratio: next / base }] : [];
    });
  },
  ratio(...names) {
    const counted = countedInComparison(names);
    const pairs = pairOutcomes(sidesOf(names), counted);
    return counted.unsettled.length > 0 ? null : meanRatio(pairs, counted.measure);
  },
  changes(...names) {
    const counted = countedInComparison(names);
    const { selfWeights, changeScale } = pairedWeights(
      stacks,
      sidesOf(names),
      counted.runs,
      () => 1,
    );
    const changeOf = (path) => changeScale * (selfWeights[1][path] - selfWeights[0][path]);
    const byName = groupBy(parents.keys(), (path) => {
      const [name, , folded] = profiles.functions[pathFunctions[path]];
      return folded ?? name;
    });
    byName.set("(total)", [...parents.keys()]);
    return Object.fromEntries([...byName].map(([name, paths]) => [name, sum(paths.map(changeOf))]));
  },
  solved(...names) {
    const {
      instanceCount: n,
      curves,
      counted,
    } = solvedCurves(sidesOf(names), clock, allRuns, runs);
    if (counted.unsettled.length > 0) return null;
    return curves.map(({ name, steps }) => ({
      config: name,
      n,
      solved: steps.at(-1)?.solved ?? 0,
    }));
  },
  speedup: (over) =>
    speedupCurves(over).flatMap(({ points }) =>
      points.map(({ others, ...point }) => ({ ...point, config: others })),
    ),
  mean_speedup(over) {
    const { values, speedups } = meanCurve(speedupCurves(over));
    return values.map((value, step) => ({ value, speedup: speedups[step] }));
  },
  table(...names) {
    const axes = names.map((name) => data.fields.find((field) => field.name === name));
    const grid = gridOf(axes, { clock, configs, allRuns }, runs, Infinity);
    const { cells, labels } = grid;
    if (grid.unsettled.length > 0) return null;
    const rows = cells.map((row, position) => ({
      [names[0]]: labels[0][position],
      ...Object.fromEntries(row.map((cell, column) => [labels[1][column], cell.value])),
    }));
    return { rows, has_unlike_rows: grid.hasUnlikeRows };
  },
};

console.log(JSON.stringify(QUESTIONS[question](...questionArguments)));
