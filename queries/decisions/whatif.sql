-- summary: What making one function faster would buy, by Amdahl's law.
-- help: All columns but `elapsed_speedup` are of the profiles' time, summed over threads and ranks.
-- help: Elapsed time gains less if the function runs in parallel with a bottleneck, and more if
-- help: others wait for it. Add --inclusive to speed up all that it calls too.
-- example: --function propagate --speedup 2
-- takes: by inclusive
-- param: function function | Its exact name, a unique part of it, or `NAME @ MODULE`.
-- param: speedup positive = 2 | How many times faster it would be.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: n integer | The instances.
-- column: total_speedup number | Of the time for all the runs together.
-- column: geomean_speedup number | The geometric mean of the instances' speedups.
-- column: min_speedup number | Of the instance that gains least.
-- column: max_speedup number | Of the instance that gains most.
-- column: total_limit number | The total speedup if the function took no time at all.
-- column: elapsed_speedup number | The geometric mean in elapsed time, if the profiles give it: for wall time or for ranks, without threads.
-- minor: module, n, min_speedup, max_speedup
-- lead: sentence
WITH gains AS (
    SELECT function, module, total_share, 1 / (1 - share + share / :speedup) AS speedup
    FROM function_profile(:function)
),
overall AS (
    SELECT function, module, count(*) AS n,
           1 / (1 - total_share + total_share / :speedup) AS total_speedup,
           geomean(speedup) AS geomean_speedup, min(speedup) AS min_speedup, max(speedup) AS max_speedup,
           -- Rounding must not turn a function that is everything into a finite limit.
           iif(total_share < 1 - 1e-12, 1 / (1 - total_share), NULL) AS total_limit
    FROM gains
)
SELECT overall.*, elapsed_speedup,
       iif(meaning IS NULL,
           conclusion(
               format('Making `%s` %g times as fast gives a speedup of %s',
                      ifnull(overall.function, module), :speedup,
                      CASE WHEN only_in IS NOT NULL THEN format('%.2f× in %s', geomean_speedup, only_in)
                           WHEN elapsed_speedup IS NOT NULL THEN format('%.2f×', elapsed_speedup)
                           WHEN least_gain IS NOT NULL THEN format('%.2f× to %.2f×', least_gain, most_gain)
                           ELSE format('%.2f×', geomean_speedup) END),
               unit, format('%.2f×%s', geomean_speedup,
                            iif(n > 1, format(' as the geometric mean of %d instances', n), '')),
               'all runs together', iif(n > 1 AND total_speedup,
                                        format('%.2f×%s', total_speedup, iif(least_gain IS NULL, '', ' in ' || unit)), NULL),
               'elapsed time', elapsed),
           conclusion(
               format('Faster code in `%s` would not give these gains', ifnull(overall.function, module)),
               'cause', 'it ' || meaning,
               'next', next_step)
       ) AS sentence
FROM overall, gain_caveats(:function, :speedup);
