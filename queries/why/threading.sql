-- summary: Time lost to spinning, overhead, waiting and uneven load.
-- help: The first rows give the imbalance over threads, cores, packages and processes: the part of
-- help: their capacity left idle if all wait for the busiest. It is the mean over the instances,
-- help: and a helper thread that is meant to idle inflates it. A rank's load leaves out its time
-- help: in MPI, where it spins while it waits. OpenMP regions and functions follow,
-- help: with the most time lost first. Spin time shows in the runtime, not in the code that causes it.
-- help: With wall time by rank, each function shows how unevenly the ranks spend time in it.
-- example: --where "threads >= 16"
-- takes: by
-- column: scope text | What the row is about: thread, core, package, process, region or function.
-- column: function text | The function or the region.
-- column: module text | The function's executable or library.
-- column: n integer | The instances behind an imbalance, or the runs behind the times.
-- column: imbalance share | 1 - mean(load) / max(load); for a region, its imbalance time over its CPU time.
-- column: cpu_time seconds | Summed over the runs.
-- column: effective_time seconds | CPU time in useful work.
-- column: spin_time seconds | CPU time in busy waiting.
-- column: overhead_time seconds | CPU time in the threading runtime.
-- column: spin_and_overhead_time seconds | Both together, which is all that some analyses give.
-- column: wait_time seconds | Time off the CPU, blocked.
-- column: worst text | The instance with the greatest imbalance.
-- column: wall_time seconds | Summed over the ranks and the runs.
-- column: imbalance_time seconds | What the ranks lose if they all wait there for the slowest.
-- empty: there is only one thread or core, and no time was lost
WITH per_instance AS (
    SELECT kind, instance, avg(imbalance) AS imbalance FROM imbalances GROUP BY kind, instance
),
everything AS (
    SELECT kind AS scope, NULL AS function, NULL AS module, count(*) AS n, avg(imbalance) AS imbalance,
           NULL AS cpu_time, NULL AS effective_time, NULL AS spin_time, NULL AS overhead_time,
           NULL AS spin_and_overhead_time, NULL AS wait_time,
           (SELECT instance FROM per_instance WHERE kind = p.kind ORDER BY imbalance DESC, instance) AS worst,
           NULL AS wall_time, NULL AS imbalance_time
    FROM per_instance AS p
    GROUP BY kind
    UNION ALL
    SELECT scope, ifnull(region, function), module, runs,
           imbalance_time / iif(region IS NULL, wall_time + imbalance_time, cpu_time),
           cpu_time, effective_time, spin_time, overhead_time, spin_and_overhead_time, wait_time, NULL,
           wall_time, iif(wall_time IS NULL, NULL, imbalance_time)
    FROM thread_times
)
SELECT * FROM everything
ORDER BY scope = 'function', scope = 'region',
         max(ifnull(spin_and_overhead_time, 0), ifnull(spin_time, 0) + ifnull(overhead_time, 0))
             + ifnull(wait_time, 0) + ifnull(imbalance_time, 0) DESC,
         cpu_time DESC, scope DESC, function, module;
