-- summary: One instance beside the mean of the set.
-- help: Shows what is special about an instance. The mean includes the instance itself, so in a
-- help: small set the differences look smaller than they are.
-- example: --instance php-9-8
-- takes: by inclusive
-- param: instance instance | The instance to look at.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: share share | Its share of this instance.
-- column: mean_share share | Its mean share of all the instances.
-- column: difference share | The first less the second.
-- column: cpu_time seconds | Its time on this instance, as the mean of the runs.
-- column: wall_time seconds | The same, for a profiler that measures `Wall Time`.
WITH beside AS (
    SELECT m.function, m.module, ifnull(s.share, 0.0) AS share, m.mean_share,
           iif(i.timed_runs > 0, ifnull(s.cpu_time, 0.0), NULL) AS cpu_time,
           iif(i.wall_time_runs > 0, ifnull(s.wall_time, 0.0), NULL) AS wall_time
    FROM named_instance(:instance) AS i
    CROSS JOIN mean_shares AS m
    LEFT JOIN instance_shares AS s
           ON s.instance = i.instance AND s.function IS m.function AND s.module IS m.module
)
SELECT function, module, share, mean_share, share - mean_share AS difference, cpu_time, wall_time
FROM beside
-- What is usually hot but absent here is worth seeing too.
WHERE share > 0 OR mean_share >= 0.01
ORDER BY share DESC, mean_share DESC, function, module;
