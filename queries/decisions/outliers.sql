-- summary: The instances that are unlike the rest by more than sampling noise.
-- help: An outlier is far from the median profile: three times as far as its few samples would
-- help: explain, and further than the others are by --deviations robust standard deviations. A whole
-- help: family can be outliers together. In a set of several equal groups nothing stands out; ask `clusters`.
-- example: --deviations 2.5
-- takes: by
-- param: deviations positive = 3.5 | How far beyond the usual distance an outlier lies.
-- column: instance text | The outlier.
-- column: distance number | Its L1 distance from the median profile, from 0 to 2.
-- column: noise number | The distance that sampling alone would give it.
-- column: score number | Its distance beyond noise, in robust standard deviations above the median.
-- column: function text | The function that is most above its median share there.
-- column: module text | Its executable or library.
-- column: share share | That function's share of the outlier.
-- column: median_share share | Its median share.
-- column: n integer | The instances compared.
-- empty: no instance is unlike the rest by more than sampling noise
WITH measured AS MATERIALIZED (SELECT *, max(distance - noise, 0) AS excess FROM instance_distances),
centre AS (SELECT median(excess) AS usual, count(*) AS n FROM measured),
-- The floor keeps a set of near copies from making any difference an outlier.
spread AS (SELECT max(1.4826 * median(abs(excess - usual)), 0.02) AS deviation FROM measured, centre)
SELECT instance, distance, noise, (excess - usual) / deviation AS score, function, module, share,
       median_share, n
FROM measured, centre, spread
WHERE distance > 3 * noise AND score > :deviations
ORDER BY score DESC, instance;
