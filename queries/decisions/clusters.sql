-- summary: Groups of instances with like profiles.
-- help: Each group is one optimisation problem. Without --count there are up to 8, of at least 3
-- help: instances each and with clear gaps between them, and one group is an answer. With it, any
-- help: set is split. `instance_clusters(count)` gives one row per instance in SQL.
-- example: --count 3
-- takes: by
-- param: count? integer | How many groups to make, at most.
-- column: cluster integer | The group's number, largest first.
-- column: n integer | Its instances.
-- column: medoid text | The most typical of them.
-- column: spread number | Their mean L1 distance from the medoid, from 0 to 2.
-- column: function text | The function that is most above its usual share on them.
-- column: module text | Its executable or library.
-- column: share share | Its mean share of the group.
-- column: mean_share share | Its mean share of all the instances.
-- column: instances text | The members, most typical first.
-- minor: spread, module, mean_share
SELECT row_number() OVER (ORDER BY count(*) DESC, medoid) AS cluster, count(*) AS n, medoid,
       avg(distance) AS spread, function, module, share, mean_share,
       group_concat(instance, ', ' ORDER BY distance, instance) AS instances
FROM instance_clusters(:count)
GROUP BY medoid
ORDER BY cluster;
