-- summary: Clockticks per instruction, pooled over the runs, most clockticks first.
-- help: A CPI well above 1 means that the code mostly waits, often for memory; `bottlenecks` says
-- help: for what. Long runs weigh most. A low CPI is no virtue in a spin loop, and vectorising
-- help: raises CPI while it saves time. If no function has the counts, `(total)` is all whole runs, and
-- help: each instance follows.
-- example: --per instance
-- takes: by inclusive
-- param: per function/instance/thread/core = function | What a row is.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: instance text | With --per instance or thread.
-- column: thread text | With --per thread.
-- column: core text | With --per core.
-- column: clockticks count | Summed over the runs that count both.
-- column: instructions count | Summed over the same runs.
-- column: cpi number | The first over the second; NULL without instructions.
SELECT function, module, instance, iif(:per = 'thread', item, NULL) AS thread,
       iif(:per = 'core', item, NULL) AS core, numerator AS clockticks, denominator AS instructions,
       -- A ratio of sums, never a mean of ratios. Any two events work the same way.
       numerator / nullif(denominator, 0) AS cpi
FROM ratio_sums('(clockticks)', '(instructions)', :per)
ORDER BY clockticks DESC, function NULLS LAST, module, instance, item;
