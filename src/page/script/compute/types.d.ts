// The values that the functions of this folder take and return.

type Run = ReturnType<typeof import("page/compute/runs.js").runsOf>[number];
type Matrix = ReturnType<typeof import("page/compute/matrix.js").decodeMatrix>;
type Selected = ReturnType<typeof import("page/compute/selection.js").select>;
type Ranking = ReturnType<typeof import("page/compute/shares.js").rank>;
type Outcome = ReturnType<typeof import("page/compute/pairs.js").outcomeOf>;
type Pair = ReturnType<typeof import("page/compute/pairs.js").pairOutcomes>[number];
type Swept = ReturnType<typeof import("page/compute/speedup.js").curvesOf>;
type Curve = Swept["curves"][number];
type Disagreement = ReturnType<
  typeof import("page/compute/disagreements.js").disagreements
>[number];
type Counted = ReturnType<typeof import("page/compute/rulings.js").applyRulings>;
type Grid = ReturnType<typeof import("page/compute/grid.js").gridOf>;

type LeftOut = { run: Run; reason: string };
type Instance = { name: string; runs: Run[] };
/** A run of a sweep, with its other factors and its value of the swept factor. */
type SweepPoint = { run: Run; others: string | null; value: number; hasOtherAnswer: boolean };

type Filter = { field: Field; texts: string[]; takesMissing?: boolean; min?: number; max?: number };

interface Axis {
  title: string;
  /** An axis of names has one at each whole number from 0. */
  names?: string[];
  isLogarithmic?: boolean;
  /** Whether its ticks are whole numbers. */
  isWhole?: boolean;
  isShare?: boolean;
  /** Values that it shows besides those of the points. */
  includes?: number[];
  /** In place of round numbers. */
  ticks?: number[];
}
