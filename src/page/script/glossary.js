// What the statistical columns mean, for a reader who has never used the commands.

const INTERVAL = {
  low: "The lower end of the 95% interval: the true value is probably not below it.",
  high: "The upper end of that interval.",
};

/**
 * By question and column. Any other number is explained by the question's help.
 * @type {Record<string, Record<string, string>>}
 */
export const GLOSSARY = {
  correlate: {
    n: "The number of instances on which both the share and the feature are known.",
    rho: "How steadily the share rises (up to 1) or falls (down to -1) with the feature. A category has none.",
    p: "The chance of so strong a pattern if the feature had no effect and all instances were unrelated.",
    p_strict: "The same chance, allowing for short runs and for families of related instances.",
    q: "p strict, corrected for the number of tests. Among the rows with q below 0.05, about 1 in 20 is chance.",
    finding:
      "It is given only if q is below 0.05. So a tiny p can be no finding: related instances repeat the same evidence, and among many tests some get a small p by chance.",
    basis:
      "Whether the finding holds within families, or only between their means. Its direction can then differ from that of rho.",
  },
  compare: {
    n: "The number of instances, or pairs of runs, that both sides finished.",
    ratio: "The new side's value over the base's, as a geometric mean. 0.5 is half as much.",
    ...INTERVAL,
    change: "How much of the total's change is due to this row. The rows add up to the total.",
    base: "The base's value: a sum over the instances, or for one instance the geometric mean of its repeats.",
    new: "The same for the new side.",
    verdict:
      "It is empty if the change may be noise, or if the two clocks disagree. It allows for the number of rows, so an interval that just misses 1 may get none.",
    direction: "It takes the place of the verdict if it is not known which way is better.",
    now_failing: "The number of instances that the new side no longer finishes.",
  },
  history: {
    ratio: "This build's value over the first build's, as a geometric mean.",
    ...INTERVAL,
    step: "The same ratio to the build before.",
    other_ratio: "As ratio, by the other clock.",
    other_step: "As step, by the other clock, which alone can give the verdict.",
    verdict: "Against the build before. It is empty if the change may be noise.",
  },
  solved: {
    par2: "The mean time of an instance, where a run that did not finish costs twice the time limit.",
  },
  speedup: {
    value: "The value of the factor.",
    base: "The smallest selected value, which this row is set against.",
    n: "The number of runs, or pairs of runs, behind the row.",
    time: "The mean at this value.",
    speedup: "How many times as good this is as at the base.",
    efficiency: "The speed-up over the ideal one, which is value / base.",
    ...INTERVAL,
  },
  effects: {
    explained: "The part of the differences within an instance that this factor accounts for.",
    ratio: "How many times as bad the worst value is as the best.",
    p: "The chance of so large an effect if the factor made no difference.",
  },
  cpi: { cpi: "Clockticks per instruction. Code with a CPI well above 1 mostly waits." },
  threading: {
    imbalance:
      "The part of the workers' capacity that is idle if all wait for the busiest: 1 - mean load / largest load.",
  },
  top: {
    mean_share: "Its part of an instance, on average. Every instance weighs the same.",
    median_share: "Half of the instances have a larger share than this.",
    max_share: "Its share of the instance where it is hottest.",
    hot_in: "The number of instances where it has 5% or more.",
    seen_in: "The number of instances where it has any samples.",
    total_share: "Its part of all runs added together, in which long runs weigh most.",
  },
};

/**
 * Gives each of the script's own columns the explanation of the question's column of that name.
 * @type {<R>(question: string, columns: Column<R>[]) => Column<R>[]}
 */
export const explained = (question, columns) =>
  columns.map((column) => ({
    about: GLOSSARY[question][column.name.replaceAll(" ", "_")],
    ...column,
  }));
