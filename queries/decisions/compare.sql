-- summary: One config against another, on the instances that both finished.
-- help: A ratio below 1 means that the new config is faster; an interval that includes 1 is within
-- help: noise. Instances that either side did not finish are left out and listed, and a config
-- help: that fails on the hard ones can look fast. Sampled time may differ from the clock, so
-- help: check --metric elapsed or task-clock. Inlining moves time between functions.
-- example: --base default --new plain --metric task-clock
-- takes: by inclusive
-- default: by = name
-- param: base config | The config to compare with.
-- param: new config | The config to judge.
-- param: metric? metric | Elapsed time, a whole-run metric or a numeric tag, in place of CPU time. Gives the total only.
-- column: function text | `(total)`, then the functions that explain it, largest change first.
-- column: module text | Its executable or library.
-- column: n integer | The paired instances; for a function, those where it ran under both.
-- column: ratio number | The geometric mean of new over base.
-- column: low number | The lower end of its 95% interval.
-- column: high number | The upper end.
-- column: change share | Its part of the total's ratio less 1; the functions add up to the total.
-- column: base number | Its sum over the pairs under the base config; for a percentage or a rate, its weighted mean.
-- column: new number | The same under the new config.
SELECT function, module, n, ratio, low, high, change, base, new
FROM comparison(:base, :new, :metric)
ORDER BY is_total DESC, abs(change) DESC, function, module;
