-- summary: One hardware event per function, largest count first.
-- help: The count says where the event happens, and the count per thousand instructions whether it
-- help: is frequent enough to matter. Counts are estimated from samples, so small ones are noisy,
-- help: and an event that is not precise may be charged to a nearby function.
-- example: --event MEM_LOAD_RETIRED.L3_MISS
-- takes: by inclusive
-- param: event? metric | The event, or a unique part of its name. Leave it out to see the choices.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: count count | Summed over the runs that collected the event.
-- column: total_share share | Its part of all those events.
-- column: per_kilo_instruction number | Events per thousand instructions, in the runs that count both.
-- column: rate share | For a miss or a misprediction: its part of the attempts, if those were counted.
-- empty: the event was collected, but never occurred
SELECT s.function, s.module, s.value AS count, s.value / s.total AS total_share,
       -- Each ratio is over the runs that counted both of its sides.
       1000 * (i.numerator / nullif(i.denominator, 0)) AS per_kilo_instruction,
       b.numerator / nullif(b.denominator + iif(e.base_counts_hits, b.numerator, 0), 0) AS rate
FROM named_event(:event) AS e
CROSS JOIN metric_sums(e.event) AS s
LEFT JOIN ratio_sums(e.event, '(instructions)', 'function', true) AS i
       ON i.function IS s.function AND i.module IS s.module
LEFT JOIN ratio_sums(e.event, e.base, 'function', true) AS b
       ON b.function IS s.function AND b.module IS s.module
ORDER BY count DESC, s.function, s.module;
