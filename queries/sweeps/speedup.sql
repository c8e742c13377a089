-- summary: Strong scaling: the speedup over a factor such as threads.
-- help: Each instance and each setting of the other factors is a series, set against its smallest
-- help: value. A serial fraction that stays level points at serial code, and one that rises at overhead
-- help: that grows. A changed answer or a new failure comes before any speedup, as in `compare`.
-- help: --per function sets the largest value against the smallest, and lists the 20
-- help: functions whose CPU time or wall time grows most, and any other that is shown to grow.
-- example: --over threads --per function
-- takes: by inclusive
-- default: by = name
-- default: limit = 0
-- param: over tag | The factor, or another numeric tag. Without a tag of that name, `ranks` is the number of ranks in the profiles.
-- param: metric? measure | The time. Default: elapsed time, else CPU time. With --per function, CPU time, wall time or an event.
-- param: better? lower/higher | Whether a lower or a higher metric is better, if its name does not tell.
-- param: per instance/function = instance | Each series, or the functions whose time grows.
-- param: workers? switch | Say that --over counts threads, ranks or other workers, if its name does not.
-- column: instance text | The instance.
-- column: config text | The other factors.
-- column: value plain | The value of --over.
-- column: n integer | The repeats that count; for a function, the pairs behind its growth.
-- column: time number | Their mean.
-- column: speedup number | The time at `base` over this one.
-- column: efficiency share | The speedup over the ideal one, which is value / base. Only for a count of workers, and not for CPU time by default.
-- column: serial_fraction share | The serial part that would explain the speedup, by Karp and Flatt.
-- column: low number | The lower end of the 95% interval of the speedup, from the repeats; or of the growth.
-- column: high number | The upper end.
-- column: base plain | The smallest value of the series.
-- column: function text | With --per function, the function.
-- column: module text | Its executable or library.
-- column: base_time number | Its mean time at `base`, summed over threads and ranks.
-- column: growth number | The geometric mean of its time at `value` over that at `base`. Perfect scaling has 1.
-- column: change share | Its part in the growth of all the time.
-- show: per = instance | instance, config, value, n, time, speedup, efficiency, serial_fraction, low, high, base
-- show: per = function | function, module, base, value, n, base_time, time, growth, low, high, change
-- interval: low, high
-- lead: sentence
WITH points AS (
    SELECT instance, config, value, direction, metric, has_ideal, adds_over_workers, count(time) AS n, avg(time) AS time,
           is_directed AND NOT adds_over_workers AS is_gain,
           -- Of the logarithm of the mean.
           max(pow(stddev(time) / avg(time), 2), avg(least_variance)) / count(time) AS variance
    FROM sweep_runs(:over, :metric, :better, :workers)
    WHERE :per = 'instance'
    GROUP BY instance, config, value
),
based AS (
    SELECT *, first_value(value) OVER series AS base, first_value(n) OVER series AS base_n,
           first_value(variance) OVER series AS base_variance,
           pow(nullif(first_value(time) OVER series, 0) / time, direction) AS speedup
    FROM points
    WINDOW series AS (PARTITION BY instance, config ORDER BY value)
),
gains AS MATERIALIZED (
    SELECT *, iif(has_ideal, 1.0 * value / base, NULL) AS ideal,
           -- Welch's interval of the difference of the logarithms.
           iif(value > base, exp(sqrt(variance + base_variance) * t_quantile(0.975,
               pow(variance + base_variance, 2)
               / (pow(variance, 2) / (n - 1) + pow(base_variance, 2) / (base_n - 1)))), NULL) AS margin
    FROM based
),
means AS MATERIALIZED (
    SELECT value, base, metric, is_gain, adds_over_workers, ideal, count(*) AS n, geomean(speedup) AS mean,
           min(speedup) AS least, max(speedup) AS most
    FROM gains
    WHERE value > base AND speedup AND base = (
        -- Speedups can be averaged only from one base, so take the one that the most series have.
        SELECT base FROM gains WHERE value > base AND speedup
        GROUP BY base ORDER BY count(DISTINCT instance || char(10) || ifnull(config, '')) DESC, base)
    GROUP BY value
),
zeros AS MATERIALIZED (
    SELECT count(DISTINCT instance || char(10) || ifnull(config, '')) AS n, metric FROM gains WHERE time = 0
),
summary AS MATERIALIZED (
    SELECT conclusion(
        iif(is_gain, format('The speedup from `%s=%s` to `%s=%s` is %.2f×', :over, base, :over, value, mean),
            format('%s is %.2f× as high at `%s=%s` as at `%s=%s`', metric, max(mean, 1 / mean),
                   :over, iif(mean > 1, base, value), :over, iif(mean > 1, value, base))),
        iif(is_gain, metric, 'speedup'),
        iif(n > 1, format('%.2f× as the geometric mean of %d series, from %.2f to %.2f', mean, n, least, most),
            format('%.2f× on one series', mean)),
        'efficiency', iif(ideal AND is_gain, format('%.0f%%', 100 * mean / ideal), NULL),
        'caution', iif(adds_over_workers, format('%s adds up over the workers, so it does not show how much sooner a run ends', metric), NULL),
        'left out', (SELECT format('%d series in which %s is 0, which has no ratio', n, metric) FROM zeros WHERE n),
        -- A lead of under 5% may well be noise.
        'best', (SELECT iif(mean > 1, format('%.2f× at `%s=%s`', mean, :over, value), format('`%s=%s`', :over, base))
                 FROM means WHERE max(mean, 1) > 1.05 * last.mean AND n = last.n AND is_gain ORDER BY mean DESC),
        'larger values', iif(value < (SELECT max(value) FROM gains),
            iif(EXISTS (SELECT 1 FROM means WHERE value > last.value), 'fewer', 'no') || ' series have a speedup there', NULL)) AS sentence
    FROM means AS last
    ORDER BY n DESC, value DESC
    LIMIT 1
),
functions AS (
    SELECT *, row_number() OVER (ORDER BY change DESC, function, module) AS position
    FROM function_growth(:over, :metric)
    WHERE :per = 'function'
)
SELECT instance, config, value, n, time, speedup, efficiency, serial_fraction, low, high, base,
       function, module, base_time, growth, change, sentence
FROM (
    SELECT instance, config, value, n, time, speedup, speedup / ideal AS efficiency,
           (1 / speedup - 1 / ideal) / (1 - 1 / ideal) AS serial_fraction,
           speedup / margin AS low, speedup * margin AS high, base, NULL AS function, NULL AS module,
           NULL AS base_time, NULL AS growth, NULL AS change, 0 AS position,
           ifnull((SELECT sentence FROM summary),
                  iif((SELECT n FROM zeros),
                      conclusion(format('There is no speedup, because %s is 0 at some values of `%s`', metric, :over),
                                 'next', 'read its values in the column `time`'),
                      conclusion(format('No instance has times at two values of `%s`', :over),
                                 'next', 'if the runs are of one input, load them with one --instance and {config} in --pattern'))) AS sentence
    FROM gains
    UNION ALL
    SELECT NULL, NULL, value, n, time, NULL, NULL, NULL, low, high, base, function, module,
           base_time, ratio, change, position, NULL
    FROM functions
    WHERE position <= 20 OR verdict IN ('slower', 'new')
)
ORDER BY position, instance, config, value;
