-- summary: The functions that are hot on a few instances only, and on which.
-- help: A mean hides these, though they may be the whole cost of one kind of input. In a run of
-- help: few samples any function can look hot by chance, so check `samples`.
-- example: --threshold 0.1
-- takes: by inclusive
-- param: threshold fraction = 0.05 | The share from which a function is hot on an instance.
-- param: coverage fraction = 0.25 | The greatest part of the instances on which it may be hot; one is always allowed.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: hot_in integer | The instances where it is hot.
-- column: n integer | All the instances.
-- column: hot_share share | Its mean share where it is hot.
-- column: max_share share | Its share where it is hottest.
-- column: mean_share share | Its mean share of all the instances.
-- column: samples integer | Its samples on the instances where it is hot, roughly.
-- column: instances text | Where it is hot, hottest first.
-- empty: no function is hot on just a few instances; lower --threshold or raise --coverage
WITH rare AS MATERIALIZED (
    SELECT * FROM function_shares(:threshold)
    WHERE hot_in BETWEEN 1 AND max(1, :coverage * instances + 1e-9) AND hot_in < instances
),
hot AS MATERIALIZED (SELECT * FROM instance_shares(:threshold)),
sizes AS MATERIALIZED (SELECT * FROM selected_instances)
SELECT r.function, r.module, r.hot_in, r.instances AS n, avg(h.share) AS hot_share, r.max_share,
       r.mean_share, CAST(round(sum(h.share * s.samples)) AS INTEGER) AS samples,
       group_concat(h.instance, ', ' ORDER BY h.share DESC, h.instance) AS instances
FROM hot AS h
JOIN rare AS r ON r.function IS h.function AND r.module IS h.module
JOIN sizes AS s USING (instance)
GROUP BY r.function, r.module
ORDER BY hot_share DESC, r.function, r.module;
