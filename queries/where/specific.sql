-- summary: The functions that are hot on a few instances only, and on which.
-- help: A mean hides these, though they may be the whole cost of one kind of input. A function is
-- help: listed only if some instance has more samples of it than chance would give.
-- example: --threshold 0.1
-- takes: by inclusive
-- param: threshold fraction = 0.05 | The share from which a function is hot on an instance.
-- param: coverage fraction = 0.25 | The greatest part of the instances on which it may be hot; one is always allowed.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: hot_in integer | The instances where it is hot.
-- column: n integer | All the instances with at least 100 samples.
-- column: hot_share share | Its mean share where it is hot.
-- column: max_share share | Its share where it is hottest.
-- column: mean_share share | Its mean share of all the instances.
-- column: samples integer | Its samples on the instances where it is hot, roughly.
-- column: instances text | Where it is hot, hottest first.
-- minor: samples, max_share, module, n
-- lead: sentence
-- empty: No function is clearly hot on only a few instances
-- next-if-empty: try a lower --threshold, a higher --coverage or longer runs
WITH every AS MATERIALIZED (SELECT * FROM function_shares(:threshold)),
rare AS MATERIALIZED (
    SELECT *, min(ifnull(total_share, mean_share), :threshold) AS usual FROM every
    WHERE hot_in_long BETWEEN 1 AND max(1, :coverage * long_instances + 1e-9) AND hot_in_long < long_instances
),
hot AS MATERIALIZED (SELECT * FROM instance_shares(:threshold)),
-- An instance with under 100 samples is no evidence either way.
sizes AS MATERIALIZED (SELECT * FROM selected_instances WHERE samples >= 100)
SELECT r.function, r.module, r.hot_in_long AS hot_in, r.long_instances AS n, avg(h.share) AS hot_share, r.max_share,
       r.mean_share, CAST(round(sum(h.share * s.samples)) AS INTEGER) AS samples,
       group_concat(h.instance, ', ' ORDER BY h.share DESC, h.instance) AS instances,
       conclusion(
           format('%d %s hot on only a few instances',
                  count(*) OVER (), iif(count(*) OVER () = 1, 'function is', 'functions are')),
           'hottest', format('`%s`', ifnull(r.function, r.module)),
           'its share', format('%.1f%% on %d of %d instances, against a mean of %.1f%% on all',
                               100 * avg(h.share), r.hot_in_long, r.long_instances, 100 * r.mean_share)) AS sentence
FROM hot AS h
JOIN rare AS r ON r.function IS h.function AND r.module IS h.module
JOIN sizes AS s USING (instance)
GROUP BY r.function, r.module
-- Any function could look hot on any instance, so all of them share the 5% of chance.
HAVING min(binomial_tail(h.share * s.samples, s.samples, r.usual))
       < 0.05 / (r.long_instances * (SELECT count(*) FROM every))
ORDER BY hot_share DESC, r.function, r.module;
