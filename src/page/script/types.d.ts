// What `page/data.rs` writes into the page. Lists "by run" are in the order of `Data.runs`.

type Cell = string | number | null;
type Style =
  | "plain"
  | "text"
  | "path"
  | "code"
  | "share"
  | "fraction"
  | "percent"
  | "seconds"
  | "count"
  | "number";

/** Why a view is empty, and how to fill it. */
interface Problem {
  what: string;
  cause?: string | null;
  fix?: string | null;
}

/** What an answer shows. Backticks in its texts mark names. */
interface Conclusion {
  headline: string;
  figures: { label: string; text: string }[];
  next: string | null;
}

/** The runs with one value, or one range of values, of a field. */
interface Subset {
  field: number;
  /** The first and the last value, as positions in the field's `texts`. */
  codes: [first: number, last: number];
}

/** A position in `Data.questions`. */
type QuestionId = number;

interface Question {
  /** What follows `hotspotdb query` for any selection, with the flags that keep the page's clock. */
  arguments: string[];
  /** The help on each column. */
  columns: Record<string, string>;
  /** The first is about all the runs. */
  answers: Answer[];
}

/** A canned question's answer, or why there is none. */
interface Answer {
  /** The position in `Data.subsets` of the runs that it is about, or null for all the runs. */
  subset: number | null;
  /** What follows `hotspotdb query`. */
  arguments: string[];
  error: Problem | null;
  lead: Conclusion | null;
  headings: [name: string, style: Style][];
  rows: Cell[][];
  /** The positions of the rows that are of whole runs, and not of a function. */
  total_rows: number[];
  is_cut: boolean;
  notes: string[];
}

/** A name, factor, tag or feature that runs can be selected by. */
interface Field {
  id: string;
  name: string;
  kind: "run" | "factor" | "tag" | "feature";
  /** Its name in a SQL condition, or null if another column has the same name. */
  column: string | null;
  /** Whether it is part of a config's name. */
  is_factor: boolean;
  /** Its distinct values as they were written, sorted. */
  texts: string[];
  numbers: number[] | null;
  /** By run, a position in `texts`, or -1. */
  codes: number[];
}

/** Describes a binary matrix of each run's shares. */
interface MatrixHead {
  /** By run, its number of cells, or -1 if it lacks such data. */
  lengths: number[];
  value_bytes: 4 | 8;
  columns: number;
  /** How many columns did not fit, and the largest share that any of them has in a run. */
  left_out: number;
  largest_left_out: number;
  /** Why no run has such data. */
  error: Problem | null;
}

interface Measure {
  /** As --metric takes it. */
  name: string;
  /** Its name within a sentence. */
  words: string;
  /** Its name without quotes, or null if it is CPU time or elapsed time. */
  other_name: string | null;
  is_elapsed: boolean;
  is_in_seconds: boolean;
  is_better_higher: boolean;
  /** Whether it is known which way is better. */
  is_directed: boolean;
  is_of_profiles: boolean;
  values: (number | null)[];
}

/** What the rules say of one run. A run without a ruling counts as it is, in any selection. */
interface Ruling {
  /** Why it does not count. It follows "a run with". */
  left_out: string | null;
  /** What it counts as, in place of its value of the measure. */
  value: number | null;
  /** The runs that this rests on. It holds for a selection that has all of them. */
  basis: "run" | "repeats" | "series" | "instance" | "all" | "unknown";
}
type Rulings = [run: number, ruling: Ruling][];

/** The measure of `table` and `solved`. */
interface Clock extends Measure {
  /** The flags that give a question this measure. */
  arguments: string[];
  rulings: Rulings;
  /** By run, what it had reached if it timed out. */
  lower_bounds: (number | null)[];
  /** For a mean of percentages or rates: the first of these that all of its runs have, else 1. */
  weights: (number | null)[][] | null;
  /** By run, its CPU model if that may change the measure. */
  models: (string | null)[];
  solving: {
    error: Problem | null;
    rulings: Rulings;
    /** By run, its time limit if that applies to the measure. */
    limits: (number | null)[];
  };
}

/** What the runs of two sides count as. */
interface Pairing {
  /** Those that a verdict heeds, each with a key of `measures`. The first is that of `ratio`. */
  clocks: [measure: string, rulings: Rulings][];
  changed_answers: [
    instance: string,
    others: string | null,
    ...baseNewAndExpected: (string | null)[],
  ][];
}

/** The base or the new side of a comparison. Only sides of the same family can be compared. */
interface Side {
  name: string;
  family: string;
  /** Each of its configs, with the other factors that a pair must share. */
  configs: [config: string, others: string][];
}

interface Comparison {
  sides: [base: number, next: number];
  pairing: Pairing | null;
  functions: QuestionId;
  instances: QuestionId;
  by_feature: [field: number, question: QuestionId][];
}

interface Sweep {
  points: [run: number, others: string | null, value: number, hasOtherAnswer: boolean][];
  /** Its values are the `time` of `sweep_runs`. */
  measure: Measure;
  rulings: Rulings;
  has_ideal: boolean;
  /** Whether the factor counts workers, and the measure is a sum over them. */
  adds_over_workers: boolean;
}

interface Series {
  over: string;
  /** Null where `speedup` fails, and says why. */
  curves: Sweep | null;
  speedup: QuestionId;
  functions: QuestionId;
}

interface Comparisons {
  sides: Side[];
  first: [base: number, next: number];
  is_asked: boolean;
  computed: Comparison[];
  /** The flags that `compare` was given besides its sides. */
  arguments: string[];
  measures: Record<string, Measure>;
  /** For two sides that have no comparison. */
  pairing: Pairing | null;
  history: QuestionId | null;
  is_history_by_tag: boolean;
}

/** All that depends on the choice of the clock. */
interface Timing {
  clock: Clock | null;
  /** Why there is no clock. */
  clock_error: Problem | null;
  solved: QuestionId | null;
  sweeps: { series: Series[]; effects: QuestionId };
}

/** A config's row in a race's standings. */
interface Placing {
  place: number;
  instances: number;
  /** Its score over that of the first. */
  ratio: number | null;
  is_worse: boolean;
  is_dropped: boolean;
  unfinished: number;
}

interface Race {
  /** The metric is null for elapsed time. */
  scoring: { metric: string | null; is_better_higher: boolean; is_over: boolean };
  standings: [config: string, placing: Placing][];
}

interface Data {
  noun: string;
  command: {
    database: string[];
    config: string | null;
    condition: string | null;
    grouping: string[];
  };
  runs: {
    /** Of a run that finished. The same answers of one instance have the same text. */
    answer: (string | null)[];
    /** As it was measured. */
    elapsed_time: (number | null)[];
    /** What figures use in its place, where time spent waiting for a core is subtracted. */
    elapsed_less_waiting: (number | null)[];
    weight: number[];
    weight_metric: string[];
    cpu_time: (number | null)[];
    wall_time: (number | null)[];
    samples: number[];
    is_timed: boolean[];
    is_like_time: boolean[];
    is_wall_time: boolean[];
    is_truncated: boolean[];
    hides_inlined_code: boolean[];
    outcome: ("finished" | "timeout" | "memout" | "failed" | "pending" | null)[];
    has_partial_shares: boolean[];
    is_dropped: boolean[];
    has_crashed: boolean[];
    /** Only the selected runs of the lowest tier count in a mean of shares. */
    share_tier: number[];
    is_stale: boolean[];
    /** 0 if its reports are of the whole run. */
    ranks: number[];
    lacks_ranks: boolean[];
    rank_load: ([imbalance: number, busiest: string] | null)[];
    blocked_time: (number | null)[];
    queued_time: (number | null)[];
  };
  /** What the runs' `cpu_time` is called. */
  time_name: string;
  configs: [config: string, factors: [name: string, value: string][]][];
  /** The first four are instance, config, repeat and status. */
  fields: Field[];
  fields_left_out: string[];
  /** The positions of the fields that tell how a run ended. */
  outcome_fields: number[];
  profiles: {
    functions: [name: string | null, module: string | null, folded: string | null][];
    /** For the names that are too long for a table, short forms that tell them apart. */
    short_names: [name: string, short: string][];
    shares: MatrixHead;
    /** A path's parent is -1 at the root, and its function is -1 for calls too small to keep. */
    paths: { parents: number[]; functions: number[] };
    stacks: MatrixHead;
    edges: [caller: number, callee: number][];
    calls: MatrixHead;
    places: [function_: number | null, file: string, line: number][];
    /** The text of each place, under `--source`, and why some have none. */
    texts: (string | null)[];
    text_notes: string[];
    lines: MatrixHead;
    /** The file names of functions, where some lines come without their function. */
    files: [function_: number, file: string][];
  };
  /** Whether `top` has notes on all the runs. */
  has_notes: boolean;
  medoids: [instance: string, medoid: string][];
  subsets: Subset[];
  questions: Question[];
  asked: Record<"correlate" | "coverage" | "cpi" | "bottlenecks" | "threading", QuestionId>;
  annotations: [function_: string, question: QuestionId][];
  /** The page opens on the first. */
  timings: Timing[];
  comparisons: Comparisons | null;
  races: Race[];
  file_messages: {
    /** Each with the run of each file that has it, where that is known. */
    messages: { text: string; is_warning: boolean; runs: (number | null)[] }[];
    left_out: number;
  };
}
