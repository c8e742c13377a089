-- summary: The few instances whose profiles stand for the whole set.
-- help: Profile and benchmark these while you work, and weigh their results by `weight`. They are
-- help: medoids by the L1 distance between share vectors, which runs from 0 to 2. They stand for
-- help: where the time goes now, not for every reason why, so confirm on the whole set.
-- example: --count 4
-- takes: by
-- param: count integer = 5 | How many to choose, at most.
-- column: instance text | The representative.
-- column: weight share | The part of the instances that it stands for.
-- column: n integer | Their number.
-- column: error number | Their mean distance from it.
-- column: max_error number | The distance of the one least like it.
-- column: function text | The function that is most above its usual share on them.
SELECT medoid AS instance, 1.0 * count(*) / sum(count(*)) OVER () AS weight, count(*) AS n,
       avg(distance) AS error, max(distance) AS max_error, ifnull(function, module) AS function
FROM instance_clusters(:count)
GROUP BY medoid
ORDER BY weight DESC, medoid;
