-- The stored view `hotspots` as `query` reads it. src/sql/blocks.rs explains `_zip` and `_cells`.
SELECT r.id AS run_id, r.instance, r.config, f.module, f.name AS function, z.a AS cpu_time,
       z.d / nullif(r.weight, 0) AS share, z.b AS clockticks, z.c AS instructions,
       z.b / nullif(z.c, 0) AS cpi, r.repeat
FROM main._run AS r
CROSS JOIN main._hotspot_source AS s ON s.id BETWEEN r.id << 24 AND (r.id << 24) + 16777215
LEFT JOIN main._block AS t ON t.id = s.cpu_time
LEFT JOIN main._block AS c ON c.id = s.clockticks
LEFT JOIN main._block AS i ON i.id = s.instructions
LEFT JOIN main._block AS w ON w.id = s.weight
CROSS JOIN _zip(s.items, _cells(t.notation, t.step, t.divisor, t.width, t.cells),
                         _cells(c.notation, c.step, c.divisor, c.width, c.cells),
                         _cells(i.notation, i.step, i.divisor, i.width, i.cells),
                         _cells(w.notation, w.step, w.divisor, w.width, w.cells)) AS z
CROSS JOIN main._function AS f ON f.id = z.item
