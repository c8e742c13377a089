-- The stored view `ranking` as `query` reads it: over the faster `hotspots`, and the selected runs.
WITH repeats AS (
    SELECT config, instance, count(*) AS runs FROM runs WHERE weight > 0 GROUP BY config, instance
),
parts AS (
    SELECT config, instance, runs * count(*) OVER (PARTITION BY config) AS divisor FROM repeats
)
SELECT p.config, h.module, h.function, sum(h.share / p.divisor) AS mean_share
FROM parts AS p
CROSS JOIN hotspots AS h ON h.instance = p.instance AND h.config = p.config
GROUP BY p.config, h.module, h.function
HAVING mean_share > 0
ORDER BY p.config, mean_share DESC, h.function, h.module
