-- summary: Whether other instances, or more repeats, would change the ranking.
-- help: Functions whose ranks overlap are in no settled order. Where instance_sd is well above
-- help: repeat_sd, more instances will settle it and more repeats will not. The intervals assume
-- help: that your instances are a fair sample, and are too narrow below about 10 of them.
-- example: --config default --limit 10
-- takes: by inclusive
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: mean_share share | Its mean share of the instances.
-- column: low share | The lower end of its 95% bootstrap interval.
-- column: high share | The upper end.
-- column: rank integer | Its place by mean share; the first 100 are given.
-- column: rank_low integer | The best place in its 95% interval.
-- column: rank_high integer | The worst.
-- column: instance_sd share | The standard deviation of its share between instances.
-- column: repeat_sd share | The same between repeats of one instance and config.
-- column: n integer | The instances.
-- minor: module, repeat_sd, instance_sd, n
SELECT function, module, mean_share, low, high, rank, rank_low, rank_high, instance_sd, repeat_sd, n
FROM resampled_shares
ORDER BY rank;
