-- summary: One instance beside the mean of the set.
-- help: Shows what is special about an instance. The mean includes the instance itself, so in a
-- help: small set the differences look smaller than they are.
-- example: --instance php-9-8
-- takes: by inclusive
-- param: instance instance | The instance to look at.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: share share | Its share of this instance.
-- column: mean_share share | Its mean share of all the instances.
-- column: difference share | The first less the second.
-- column: cpu_time seconds | Its time on this instance, as the mean of the runs.
SELECT function, module, share, mean_share, share - mean_share AS difference, cpu_time
FROM instance_profile(:instance)
-- What is usually hot but absent here is worth seeing too.
WHERE share > 0 OR mean_share >= 0.01
ORDER BY share DESC, mean_share DESC, function, module;
