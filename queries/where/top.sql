-- summary: The functions that are hot across the instances.
-- help: Each instance weighs the same in mean_share, while long runs decide total_share. Where the
-- help: two disagree, choose by your goal: the typical instance, or the total bill. A mean far
-- help: above the median comes from a few instances; `specific` names them.
-- example: --config default --where "family = 'miter'" --by name
-- takes: by inclusive
-- param: threshold fraction = 0.05 | The share from which a function is hot on an instance.
-- param: sort mean_share/median_share/max_share/hot_in/seen_in/total_share/cpu_time/function/module = mean_share | The column to sort by.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: mean_share share | Its share of an instance, averaged with every instance weighing the same.
-- column: median_share share | Its share of the middle instance.
-- column: max_share share | Its share of the instance where it is hottest.
-- column: hot_in integer | The instances where it has at least --threshold.
-- column: seen_in integer | The instances where it has any samples.
-- column: total_share share | Its share of all the time, as one merged profile would show it.
-- column: cpu_time seconds | Its time in all the selected runs.
SELECT function, module, mean_share, median_share, max_share, hot_in, seen_in, total_share, cpu_time
FROM function_shares(:threshold, :sort);
