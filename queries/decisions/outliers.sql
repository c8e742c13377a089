-- summary: The instances that are unlike the rest by more than sampling noise.
-- help: An outlier is further from the median profile than the others are: by --deviations robust
-- help: standard deviations, and by more than chance would give any of them with so few samples. A whole
-- help: family can be outliers together. In a set of several equal groups nothing stands out; ask `clusters`.
-- example: --deviations 2.5
-- takes: by
-- param: deviations positive = 3.5 | How far beyond the usual distance an outlier lies.
-- column: instance text | The outlier.
-- column: distance number | Its L1 distance from the median profile, from 0 to 2.
-- column: noise number | The distance that sampling alone would give it.
-- column: score number | The logarithm of its distance beyond noise, in robust standard deviations above the median.
-- column: function text | The function that is most above its median share there.
-- column: module text | Its executable or library.
-- column: share share | That function's share of the outlier.
-- column: median_share share | Its median share.
-- column: n integer | The instances compared.
-- minor: n, noise, module, distance
-- lead: sentence
-- empty: No instance is clearly unlike the rest
-- next-if-empty: lower --deviations, or ask `clusters` for whole groups
WITH measured AS MATERIALIZED (SELECT *, max(distance - noise, 0) AS excess FROM instance_distances),
centre AS (SELECT median(excess) AS usual, median(noise) + 0.05 AS floor, count(*) AS n FROM measured),
-- Distances are skewed, so they are scored as logarithms. The floor keeps those near 0 close together.
logs AS MATERIALIZED (SELECT *, ln((excess + floor) / (usual + floor)) AS log FROM measured, centre),
spread AS (SELECT max(1.4826 * median(abs(log)), 0.01) AS deviation FROM logs)
-- The second term keeps a set of near copies from making any difference an outlier.
SELECT instance, distance, noise, min(log / deviation, (excess - usual) / 0.02) AS score, function, module, share,
       median_share, n,
       conclusion(
           format('%d of %d instances %s unlike the rest', count(*) OVER (), n, iif(count(*) OVER () = 1, 'is', 'are')),
           'most unusual', format('`%s`', instance),
           'cause', format('`%s` has %.1f%% there, against a median of %.1f%%',
                           ifnull(function, module), 100 * share, 100 * median_share)) AS sentence
FROM logs, spread
WHERE score > :deviations AND excess - usual > normal_quantile(1 - 0.05 / n) / sqrt(samples)
ORDER BY score DESC, instance;
