-- summary: One function on every instance, hottest first.
-- help: Use it to pick the instance to optimise on. Its hottest source lines follow in a note, if a
-- help: report grouped by source line is loaded. A high share of a short run is little time.
-- example: --function propagate
-- takes: by inclusive
-- param: function function | Its exact name, a unique part of it, or `NAME @ MODULE`.
-- column: instance text | The problem instance.
-- column: share share | The function's share of it; 0 if it never ran there.
-- column: cpu_time seconds | The function's time, as the mean of the instance's runs.
-- column: runs integer | The runs behind that mean.
-- column: samples integer | The samples behind the instance's shares, roughly.
SELECT instance, share, cpu_time, runs, samples
FROM function_profile(:function)
ORDER BY share DESC, instance;
