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
-- column: wall_time seconds | The function's time, for a profiler that measures `Wall Time`.
WITH seen AS MATERIALIZED (
    SELECT s.*
    FROM named_function(:function) AS f
    CROSS JOIN instance_shares AS s ON s.function IS f.function AND s.module IS f.module
)
-- Where the function is absent it has 0, but a time that no run measured stays NULL.
SELECT instance, ifnull(share, 0.0) AS share,
       iif(timed_runs > 0, ifnull(cpu_time, 0.0), NULL) AS cpu_time, runs, samples,
       iif(wall_time_runs > 0, ifnull(wall_time, 0.0), NULL) AS wall_time
FROM selected_instances
LEFT JOIN seen USING (instance)
ORDER BY 2 DESC, instance;
