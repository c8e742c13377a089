-- summary: The functions that are hot on nearly every instance.
-- help: Work on these pays on any input like yours. A function just under the threshold
-- help: everywhere is missing here, so try a lower one too.
-- example: --threshold 0.02 --coverage 0.7
-- takes: by inclusive
-- param: threshold fraction = 0.05 | The share from which a function is hot on an instance.
-- param: coverage fraction = 0.8 | The least part of the instances on which it must be hot.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: mean_share share | Its share of an instance, averaged with every instance weighing the same.
-- column: median_share share | Its share of the middle instance.
-- column: max_share share | Its share of the instance where it is hottest.
-- column: hot_in integer | The instances where it has at least --threshold.
-- column: seen_in integer | The instances where it has any samples.
-- column: total_share share | Its share of all the time, as one merged profile would show it.
-- column: cpu_time seconds | Its time in all the selected runs.
-- column: wall_time seconds | The same, for a profiler that measures `Wall Time`.
-- minor: seen_in, max_share, total_share, median_share, cpu_time, wall_time
-- empty: no function is hot on that many instances with at least 100 samples; lower --threshold or --coverage, or ask `specific`
SELECT function, module, mean_share, median_share, max_share, hot_in, seen_in, total_share, cpu_time, wall_time
FROM function_shares(:threshold)
-- An instance with under 100 samples is no evidence either way.
WHERE long_instances > 0 AND hot_in_long >= :coverage * long_instances - 1e-9
ORDER BY mean_share DESC, function, module;
