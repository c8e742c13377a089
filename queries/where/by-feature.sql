-- summary: The top functions for each value of a feature, or each quantile of a number.
-- help: Shows how the profile shifts from one kind of instance to the next. Features go together,
-- help: so the one that you split by need not be the cause; `correlate --within` tests that.
-- example: --feature family --top 2
-- takes: by inclusive
-- param: feature feature | The feature or tag to split the instances by. Each value of a factor is a group.
-- param: quantiles integer = 4 | The groups to make of a number that has more values than this.
-- param: top integer = 3 | The functions to show for each group.
-- column: value text | The feature's value, or its range.
-- column: n integer | The instances that have it.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: mean_share share | Its mean share of those instances.
SELECT value, n, function, module, mean_share
FROM feature_group_shares(:feature, :quantiles, :top)
ORDER BY position, mean_share DESC, function, module;
