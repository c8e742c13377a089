-- The stored view `metrics` as `query` reads it. src/sql/blocks.rs explains `_zip` and `_cells`.
SELECT r.id AS run_id, r.instance, r.config, f.module, f.name AS function, m.name AS metric,
       +z.a AS value, r.repeat
FROM main._run AS r
CROSS JOIN main._metric_source AS s ON s.id BETWEEN r.id << 24 AND (r.id << 24) + 16777215 AND +s.scope = 'function'
CROSS JOIN main._block AS b ON b.id BETWEEN s.first_block AND s.first_block + 2047
     AND substr(s.supplied, b.id - s.first_block + 1, 1) = '1' AND b.width > 0
CROSS JOIN main._metric AS m ON m.id = b.metric_id
CROSS JOIN _zip(s.items, _cells(b.notation, b.step, b.divisor, b.width, b.cells), NULL, NULL, NULL) AS z ON z.a <> 0
CROSS JOIN main._function AS f ON f.id = z.item
