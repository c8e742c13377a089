-- summary: What holds back each hot function: the front end, speculation, memory or the core.
-- help: These are VTune's top-down percentages, from 0 to 100, weighted by clockticks, else CPU time. Pooling is
-- help: approximate, so they need not add up to 100. A memory-access analysis measures only
-- help: `memory`; a bottleneck is named only if nothing unmeasured could be larger.
-- example: --config default --limit 10
-- takes: by
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: core_type text | On a hybrid CPU, the type of core.
-- column: mean_share share | Its mean share of the instances.
-- column: retiring percent | Slots that did useful work.
-- column: front_end percent | Slots lost to fetching and decoding.
-- column: speculation percent | Slots lost to mispredictions.
-- column: memory percent | Slots lost waiting for data.
-- column: core percent | Slots lost waiting for execution units.
-- column: bottleneck text | The largest of these.
-- column: memory_level text | The level of memory with the most stalls.
-- column: runs integer | The runs that measured it.
-- column: instance text | If no function has the percentages, `(total)` is all whole runs, and each instance follows.
-- minor: module, runs
-- empty: no function with samples has microarchitecture percentages
WITH split AS (
    SELECT *, iif(memory IS NULL AND core IS NULL, back_end, NULL) AS unsplit FROM pipeline_slots
),
sized AS (
    SELECT *,
           max(ifnull(retiring, 0), ifnull(front_end, 0), ifnull(speculation, 0),
               ifnull(memory, 0), ifnull(core, 0), ifnull(unsplit, 0)) AS largest,
           iif(retiring + front_end + speculation + ifnull(unsplit, memory + core) IS NOT NULL, 0,
               100 - ifnull(retiring, 0) - ifnull(front_end, 0) - ifnull(speculation, 0)
                   - ifnull(memory, 0) - ifnull(core, 0) - ifnull(unsplit, 0)) AS unmeasured
    FROM split
)
SELECT function, module, core_type, mean_share, retiring, front_end, speculation, memory, core,
       CASE
           WHEN largest = 0 OR largest < unmeasured THEN NULL
           WHEN largest = memory THEN 'memory'
           WHEN largest = core THEN 'core'
           WHEN largest = unsplit THEN 'back end'
           WHEN largest = front_end THEN 'front end'
           WHEN largest = speculation THEN 'speculation'
           ELSE 'retiring'
       END AS bottleneck,
       memory_level, runs, instance
FROM sized
ORDER BY mean_share DESC, instance, function, module, core_type DESC;
