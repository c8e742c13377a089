// Mean shares, as `top`, `instance`, `callers` and `lines` compute them: repeats are averaged first,
// then configs and then instances, and an absent function counts as 0.

import { commonestFirst, groupBy, quantile, sum } from "page/compute/lists.js";
import { addRun, hasRun, shareAt, zeroRow } from "page/compute/matrix.js";
import { partsOf } from "page/compute/runs.js";

/** A function is hot on an instance where it has at least this share. */
const HOT_SHARE = 0.05;
/** A function with at least this mean share is listed for an instance even if it is absent there. */
const NOTABLE_SHARE = 0.01;

/**
 * The runs whose shares count: those of the lowest tier that have such data.
 * @type {(matrix: Matrix, runs: Run[]) => Run[]}
 */
export function runsForShares(matrix, runs) {
  const withData = runs.filter((run) => hasRun(matrix, run));
  if (withData.length === 0) return [];
  const first = withData.reduce((best, run) => (run.shareTier < best.shareTier ? run : best));
  if (first.isLikeTime || first.isWallTime)
    return withData.filter((run) => run.shareTier === first.shareTier);
  // Tiers order the other events by all the runs, but the event of the most selected runs counts.
  const rivals = withData.filter((run) => run.hasPartialShares === first.hasPartialShares);
  const alike = commonestFirst(groupBy(rivals, (run) => run.weightMetric))[0][1];
  return alike.every((run) => run.isDropped) ? alike : alike.filter((run) => !run.isDropped);
}

/** @type {WeakMap<Run[], Map<Matrix, Instance[]>>} Several views ask for the same selection. */
const knownInstances = new WeakMap();

/** @type {(matrix: Matrix, runs: Run[]) => Instance[]} */
export function instancesIn(matrix, runs) {
  const known = knownInstances.get(runs) ?? new Map();
  knownInstances.set(runs, known);
  if (!known.has(matrix)) {
    const byInstance = groupBy(runsForShares(matrix, runs), (run) => run.instance);
    known.set(
      matrix,
      Array.from(byInstance, ([name, members]) => ({ name, runs: members })),
    );
  }
  return known.get(matrix);
}

/** @type {(matrix: Matrix, runs: Run[], column: number) => number} */
export function shareOf(matrix, runs, column) {
  if (runs.length === 1) return shareAt(matrix, runs[0], column);
  const parts = partsOf(runs);
  let share = 0;
  for (let run = 0; run < runs.length; run++)
    share += parts[run] * shareAt(matrix, runs[run], column);
  return share;
}

/** @type {(sums: Float64Array, matrix: Matrix, runs: Run[], scale: number) => void} */
const addInstance = (sums, matrix, runs, scale) =>
  partsOf(runs).forEach((part, position) => addRun(sums, matrix, runs[position], part * scale));

/**
 * Whether a truncated report lacks the function, whose share there is then unknown and not 0.
 * @type {(matrix: Matrix, runs: Run[], column: number) => boolean}
 */
export const isLowerBound = (matrix, runs, column) =>
  runs.some((run) => run.isTruncated && shareAt(matrix, run, column) === 0);

/** @type {(matrix: Matrix, instances: Instance[]) => Float64Array} */
export function meanShares(matrix, instances) {
  const means = zeroRow(matrix);
  for (const { runs } of instances) addInstance(means, matrix, runs, 1 / instances.length);
  return means;
}

/**
 * Each column's mean and largest share, and the number of instances where it is hot and is seen.
 * @param {Matrix} matrix
 * @param {Run[]} selectedRuns
 */
export function summarise(matrix, selectedRuns) {
  const { columns, starts } = matrix;
  const instances = instancesIn(matrix, selectedRuns);
  const [instanceShares, sums, maxima, hotIn, seenIn] = Array.from({ length: 5 }, () =>
    zeroRow(matrix),
  );
  const threshold = HOT_SHARE * (1 - matrix.relativeError);
  for (const { runs } of instances) {
    addInstance(instanceShares, matrix, runs, 1);
    for (const { index } of runs) {
      for (let cell = starts[index]; cell < starts[index + 1]; cell++) {
        const column = columns[cell];
        const share = instanceShares[column];
        if (share === 0) continue;
        // Clearing the share counts it once, and leaves the row ready for the next instance.
        instanceShares[column] = 0;
        sums[column] += share;
        seenIn[column]++;
        if (share >= threshold) hotIn[column]++;
        if (share > maxima[column]) maxima[column] = share;
      }
    }
  }
  const means = sums.map((total) => total / instances.length);
  const hottestFirst = [...means.keys()].filter((column) => seenIn[column] > 0);
  hottestFirst.sort((a, b) => (means[b] || 0) - (means[a] || 0) || a - b);
  return { instances, means, maxima, hotIn, seenIn, hottestFirst };
}

/**
 * The columns of `top`, except for the median, which is too slow to compute for every function.
 * @param {Matrix} matrix
 * @param {Run[]} selectedRuns
 */
export function rank(matrix, selectedRuns) {
  const summary = summarise(matrix, selectedRuns);
  const runs = summary.instances.flatMap((instance) => instance.runs);
  const [times, otherWeights] = [zeroRow(matrix), zeroRow(matrix)];
  for (const run of runs)
    addRun(run.isTimed || run.wallTime !== null ? times : otherWeights, matrix, run, run.weight);
  const total = sum(runs.map((run) => run.weight));
  const hasOneUnit = runs.every((run) => run.weightMetric === runs[0].weightMetric);
  const totalShares = times.map((time, column) => (otherWeights[column] + time) / total);
  const cpuTimes = runs.some((run) => run.isTimed) ? times : null;
  const wallTimes = runs.some((run) => run.wallTime !== null) ? times : null;
  return { ...summary, totalShares: hasOneUnit ? totalShares : null, cpuTimes, wallTimes };
}

/** @type {WeakMap<Instance[], Float64Array[]>} The ranking and the heat map ask for the same columns. */
const knownColumns = new WeakMap();

/**
 * Each instance's share. `instances` are those that `instancesIn` gives for this matrix.
 * @type {(matrix: Matrix, instances: Instance[], column: number) => Float64Array}
 */
export function columnShares(matrix, instances, column) {
  const known = knownColumns.get(instances) ?? [];
  knownColumns.set(instances, known);
  return (known[column] ??= new Float64Array(
    instances.map(({ runs }) => shareOf(matrix, runs, column)),
  ));
}

/** @type {(matrix: Matrix, instances: Instance[], column: number) => Float64Array} */
export const sortedShares = (matrix, instances, column) =>
  columnShares(matrix, instances, column).toSorted();

/** @type {(ranking: Ranking, column: number, sorted: (column: number) => Float64Array) => number} */
export function medianShare({ instances, seenIn }, column, sorted) {
  const isMostlyAbsent = 2 * seenIn[column] < instances.length;
  return isMostlyAbsent ? 0 : quantile(sorted(column), 0.5);
}

/** @type {(matrix: Matrix, instance: Instance | undefined) => {column: number, share: number} | null} */
export function hottestOf(matrix, instance) {
  const means = meanShares(matrix, instance ? [instance] : []);
  let column = 0;
  for (let other = 1; other < means.length; other++)
    if (means[other] > means[column]) column = other;
  return means[column] > 0 ? { column, share: means[column] } : null;
}

/**
 * One instance's shares, the means of all the instances, and the columns that `instance` lists.
 * @param {Matrix} matrix
 * @param {Instance} instance
 * @param {Instance[]} instances
 */
export function instanceProfile(matrix, instance, instances) {
  const [instanceShares, means] = [meanShares(matrix, [instance]), meanShares(matrix, instances)];
  const listed = [...means.keys()].filter(
    (column) => instanceShares[column] > 0 || means[column] >= NOTABLE_SHARE,
  );
  listed.sort((a, b) => instanceShares[b] - instanceShares[a] || means[b] - means[a]);
  return { instanceShares, means, listed };
}

/**
 * Those `columns` of the matrix of source lines that belong to the function at `position`. A line
 * without a function belongs to every function of its file.
 * @type {(profiles: Data["profiles"], columns: number[], position: number) => number[]}
 */
export function linesOf({ places, files }, columns, position) {
  const fileNames = new Set(files.filter(([owner]) => owner === position).map(([, name]) => name));
  return columns.filter((column) => {
    const [owner, path] = places[column];
    return owner === null ? fileNames.has(path.replace(/^.*[/\\]/, "")) : owner === position;
  });
}
