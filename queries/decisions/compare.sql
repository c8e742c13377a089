-- summary: One config against another: whether it is faster, and where.
-- help: The ratio is over the instances that both finished. The total's verdict also charges each
-- help: unfinished run twice its instance's longest, so failing on the hard ones does not look fast.
-- help: It also considers elapsed time, and compares only runs with the same input, ranks and CPU model.
-- help: If an answer changed, the headline says so first, and no row is `faster`.
-- help: Rows are `--by name` unless you say otherwise, so that builds match.
-- example: --base default --new plain --per family
-- takes: by inclusive
-- default: by = name
-- param: base config | The config to compare with, or NAME=VALUE for all with that factor. Runs then pair on the other factors too.
-- param: new config | The config to judge.
-- param: metric? measure | Elapsed time, a whole-run metric, an event or a numeric tag, in place of CPU time. Of these, only an event has functions.
-- param: better? lower/higher | Whether a lower or a higher metric is better, if its name does not tell. Without that, a change has a `direction` and no `verdict`.
-- param: per text = function | What a row is. `function`: the total and its functions. `instance`: each instance, with those that changed first. The name of a feature, tag or factor: each of its values.
-- param: quantiles integer = 4 | With --per FEATURE, the groups to make of a number that has more values than this. Each value of a factor is a group.
-- column: function text | `(total)`, then the functions that explain it, largest change first. For an instance or a value that changed, the function with the largest part in that.
-- column: module text | Its executable or library.
-- column: n integer | The pairs behind the ratio. For a function that only one side has, the pairs that have it.
-- column: ratio number | The geometric mean of new over base. For a function with few samples, the ratio of its sums. NULL if a value clearly rises from 0 or falls to 0.
-- column: low number | The lower end of its 95% interval, unadjusted for the other rows.
-- column: high number | The upper end.
-- column: change share | Its part of the total change, which is -51% for a ratio of 0.49. The functions add up to the total.
-- column: base number | Its sum over the pairs under the base config; for a percentage or a rate, its weighted mean. For an instance, the geometric mean of its repeats.
-- column: new number | The same under the new config.
-- column: verdict text | `faster`, `slower`, or NULL if the data cannot tell, adjusted for the number of rows. For a metric that is no time, they mean better and worse. A function whose time only moved by inlining has none. The total is `mixed` if unfinished runs or elapsed time reverse it. A function that only one side has is `gone` or `new`, unless it has so few samples that the other side may lack it by chance.
-- column: elapsed_ratio number | The ratio in elapsed time, where `ratio` is in CPU time.
-- column: instance text | With --per instance, the instance.
-- column: config text | With --per instance, the other factors of the pair.
-- column: value plain | With --per FEATURE, its value or range of values.
-- column: direction text | `lower` or `higher`, in place of `verdict`, if it is not known which is better.
-- column: now_failing integer | With --per FEATURE, its instances that now fail or time out, beyond chance.
-- minor: elapsed_ratio, module, base and new, n, change
-- interval: low, high
-- show: per = function | function, module, n, ratio, low, high, change, base, new, verdict, elapsed_ratio, direction
-- show: per = instance | instance, ratio, low, high, verdict, base, new, function, module, config, elapsed_ratio, direction
-- show: per = * | value, n, ratio, low, high, verdict, elapsed_ratio, function, module, direction, now_failing
SELECT function, module, n, ratio, low, high, change, base, new, verdict, elapsed_ratio, instance, config, value,
       direction, now_failing
FROM (
    SELECT function, module, n, ratio, low, high, change, base, new, verdict, elapsed_ratio, NULL AS instance,
           NULL AS config, NULL AS value, direction, NULL AS now_failing, is_total AS is_first, abs(change) AS size
    FROM comparison(:base, :new, :metric, :better) WHERE :per = 'function'
    UNION ALL
    SELECT function, module, NULL, ratio, low, high, NULL, base, new, verdict, elapsed_ratio, instance,
           config, NULL, direction, NULL, ifnull(verdict, direction) IS NOT NULL, ifnull(ratio, iif(base = 0, 1e999, 0))
    FROM instance_comparison(:base, :new, :metric, :better) WHERE :per = 'instance'
    UNION ALL
    SELECT function, module, n, ratio, low, high, NULL, NULL, NULL, verdict, elapsed_ratio, NULL,
           NULL, value, direction, now_failing, 0, -position
    FROM feature_comparison(:base, :new, :per, :quantiles, :metric, :better) WHERE :per NOT IN ('function', 'instance')
)
ORDER BY is_first DESC, size DESC, instance, config, function, module;
