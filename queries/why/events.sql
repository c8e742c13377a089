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
SELECT function, module, count, total_share, per_kilo_instruction, rate
FROM event_counts(:event)
ORDER BY count DESC, function, module;
