-- summary: Configs as successive builds: which one changed the time, and in which function.
-- help: Each build is compared as by `compare`, with the first and with the one before it. Where every
-- help: day has its own speed, a step must stand out from the other steps too. A build that mends crashes
-- help: is also `slower` if those instances take longer than when they last finished.
-- example: --over date
-- takes: by
-- default: by = name
-- default: limit = 0
-- param: over? text | A tag that orders the builds: numbers, dates or versions. Default: the order of loading, which within one `ingest` is by the tag `started`, else that of its run table, else of the names.
-- param: metric? measure | What to compare. Default: elapsed time, else CPU time.
-- param: better? lower/higher | Whether a lower or a higher metric is better, if its name does not tell. Without that, a step has a `direction` and no `verdict`.
-- column: config text | The build.
-- column: value text | Its value of the tag --over.
-- column: n integer | The instances that both it and the first build finished.
-- column: ratio number | The geometric mean of it over the first build.
-- column: low number | The lower end of its 95% interval.
-- column: high number | The upper end.
-- column: step number | The same ratio to the build before.
-- column: verdict text | Against the build before: `faster`, `slower`, `mixed`, or NULL if the data cannot tell, adjusted for the number of builds.
-- column: function text | The function with the largest part in that step.
-- column: direction text | `lower` or `higher`, in place of `verdict`, if it is not known which is better.
-- column: other_ratio number | As `ratio`, by the second clock that a verdict considers.
-- column: other_step number | As `step`, by that clock. It alone may give the verdict.
-- column: other_clock text | Its name, such as CPU time.
-- minor: other_ratio, n
-- interval: low, high
SELECT config, value, n, ratio, low, high, step, verdict, ifnull(function, module) AS function, direction,
       other_ratio, other_step, other_clock
FROM build_steps(:over, :metric, :better)
ORDER BY position;
