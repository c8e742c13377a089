-- Format 2 keeps each number of a report once, in a form that the views can read, and records the
-- readers' versions and warnings. After this script, src/store/migration.rs converts the rows of
-- _report_content, drops that table and derives every run again, all in the same transaction.

DROP VIEW runs;
DROP VIEW hotspots;
DROP VIEW metrics;
DROP VIEW run_metrics;
DROP VIEW breakdowns;
DROP TABLE _hotspot;
DROP TABLE _item;
DROP TABLE _vector;
DROP TABLE _run_metric;
DROP TABLE _ranking;

-- What was loaded.

ALTER TABLE _report RENAME COLUMN stamp TO fingerprint;
ALTER TABLE _report ADD COLUMN checksum TEXT; -- of the file's bytes
ALTER TABLE _report ADD COLUMN readers TEXT NOT NULL DEFAULT '{}'; -- JSON: each one's version
ALTER TABLE _report ADD COLUMN content_tags TEXT NOT NULL DEFAULT '{}'; -- JSON
ALTER TABLE _report ADD COLUMN whole_run_cpu_time REAL;
ALTER TABLE _report ADD COLUMN clockticks REAL;

-- A number as it was written, where that is not its shortest spelling: 1.10, or 007.
ALTER TABLE _feature_cell ADD COLUMN text TEXT;
ALTER TABLE _feature ADD COLUMN text TEXT;

-- One table of a report. Its id is the report's id << 12, plus its position there.
-- src/store/encoding/outline.rs gives the fields.
CREATE TABLE _table (
    id      INTEGER PRIMARY KEY,
    outline TEXT NOT NULL,
    symbols BLOB,
    parents BLOB
);

-- Up to 256 cells of one column. Its id is the table's id << 27, plus the block's number << 11,
-- plus the column's position. The tables of _run_table have negative ids.
--
-- A cell is `width` bytes whose hex() is a number, with D for a minus sign; trailing A's are
-- padding, and F's are an empty cell. Its value is that number * step / divisor.
CREATE TABLE _block (
    id        INTEGER PRIMARY KEY,
    metric_id INTEGER NOT NULL,
    adds      INTEGER NOT NULL, -- 1 for times and counts, where an empty cell counts as 0
    notation  INTEGER NOT NULL, -- 1: whole numbers; 2: with an exponent
    step      REAL NOT NULL,
    divisor   REAL NOT NULL,
    width     INTEGER NOT NULL,
    cells     BLOB NOT NULL
);

CREATE TABLE _report_warning (
    report_id INTEGER NOT NULL,
    derived   INTEGER NOT NULL, -- 1 if it comes from comparing the reports of a run
    line      INTEGER,
    message   TEXT NOT NULL
);
CREATE INDEX _report_warning_by_report ON _report_warning (report_id);

-- A file that was skipped or did not load keeps the names of its run, which need not exist.
CREATE TABLE _file_warning (
    path     TEXT PRIMARY KEY,
    message  TEXT NOT NULL,
    instance TEXT NOT NULL,
    config   TEXT NOT NULL,
    repeat   TEXT NOT NULL
) WITHOUT ROWID;

ALTER TABLE _problem ADD COLUMN instance TEXT;
ALTER TABLE _problem ADD COLUMN config TEXT;
ALTER TABLE _problem ADD COLUMN repeat TEXT;

-- What is derived, again whenever a run's reports change.

-- A run's status is that of a run table, else that of its logs, else 'ok'.
ALTER TABLE _run ADD COLUMN listed_status TEXT;
ALTER TABLE _run ADD COLUMN logged_status TEXT;
ALTER TABLE _run ADD COLUMN exit_code INTEGER;
ALTER TABLE _run ADD COLUMN peak_memory INTEGER;
UPDATE _run SET listed_status = nullif(status, 'ok');

-- All that a ranking reads; src/store/ranking.rs gives the layout.
CREATE TABLE _ranking (
    run_id  INTEGER PRIMARY KEY,
    weights BLOB NOT NULL
);

-- Each function's shares of all runs added up, in units of 2^-32 and rounded up. No answer shows
-- them: they tell `top` which functions cannot be among the first.
CREATE TABLE _share_sum (
    function_id INTEGER PRIMARY KEY,
    shares      INTEGER NOT NULL
);

-- The order in which configs were first loaded. One that is not here comes after those that are.
CREATE TABLE _config (
    position          INTEGER PRIMARY KEY,
    name              TEXT NOT NULL UNIQUE,
    is_placed_by_name INTEGER NOT NULL
);

-- A run's own tables hold only what no report does: the sums of rows that are one function or
-- item, and columns of different reports lined up for `hotspots`.
CREATE TABLE _run_table (
    id     INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL
);
CREATE INDEX _run_table_by_run ON _run_table (run_id);

-- The two tables below point a run at the blocks that supply it. Their ids are the run's id << 24,
-- plus a count. `items` is JSON with an element for each cell of a block, in arrays of 16: the id
-- of its function, or 0 if the run has its value from elsewhere.

CREATE TABLE _hotspot_source (
    id           INTEGER PRIMARY KEY,
    cpu_time     INTEGER, -- each a _block id, or NULL if the run lacks the metric
    clockticks   INTEGER,
    instructions INTEGER,
    weight       INTEGER,
    items        TEXT NOT NULL
);

-- For a breakdown, an item is its name or [name, function id]; for the whole run it is 1.
CREATE TABLE _metric_source (
    id          INTEGER PRIMARY KEY,
    scope       TEXT NOT NULL,    -- 'function', 'run' or 'breakdown'
    kind        TEXT,             -- of the breakdown
    first_block INTEGER NOT NULL, -- the _block id of the first column
    supplied    TEXT NOT NULL,    -- a character for each column: 1 if the run takes it from here
    items       TEXT NOT NULL
);

CREATE VIEW runs AS
SELECT id AS run_id, instance, config, repeat, status, cpu_time, elapsed_time, clockticks,
       instructions, cpi, weight_metric, weight, samples, truncated, has_stacks, exit_code, peak_memory
FROM _run;

-- CROSS JOIN fixes the order of the loops, so that a condition on runs or on the metric skips whole
-- blocks, and `+` or CAST keeps SQLite from building an index in place of the range of ids.
--
-- `g` walks over the groups of 16 items, and `j` over the items of one. In between, a json_each of
-- one string makes the group's digits a column. Otherwise GROUP BY would sort whole blocks.

CREATE VIEW hotspots AS
SELECT run_id, instance, config, module, function, CAST(cpu_time AS REAL) AS cpu_time,
       weight / nullif(total, 0) AS share, CAST(clockticks AS REAL) AS clockticks,
       CAST(instructions AS REAL) AS instructions, clockticks / nullif(instructions, 0) AS cpi, repeat
FROM (
    SELECT r.id AS run_id, r.instance, r.config, r.repeat, r.weight AS total, f.module, f.name AS function,
           CAST(substr(td.value, j.key * 2 * t.width + 1, 2 * t.width) AS REAL) * t.step / t.divisor AS cpu_time,
           CAST(substr(cd.value, j.key * 2 * c.width + 1, 2 * c.width) AS REAL) * c.step / c.divisor AS clockticks,
           CAST(substr(nd.value, j.key * 2 * i.width + 1, 2 * i.width) AS REAL) * i.step / i.divisor AS instructions,
           CAST(substr(wd.value, j.key * 2 * w.width + 1, 2 * w.width) AS REAL) * w.step / w.divisor AS weight
    FROM _run AS r
    CROSS JOIN _hotspot_source AS s ON s.id BETWEEN r.id << 24 AND (r.id << 24) + 16777215
    LEFT JOIN _block AS t ON t.id = s.cpu_time
    LEFT JOIN _block AS c ON c.id = s.clockticks
    LEFT JOIN _block AS i ON i.id = s.instructions
    LEFT JOIN _block AS w ON w.id = s.weight
    CROSS JOIN json_each(s.items) AS g
    CROSS JOIN json_each('"' || replace(hex(substr(t.cells, g.key * 16 * t.width + 1, 16 * t.width)), 'D', '-') || '"') AS td
    CROSS JOIN json_each('"' || replace(hex(substr(c.cells, g.key * 16 * c.width + 1, 16 * c.width)), 'D', '-') || '"') AS cd
    CROSS JOIN json_each('"' || replace(hex(substr(i.cells, g.key * 16 * i.width + 1, 16 * i.width)), 'D', '-') || '"') AS nd
    CROSS JOIN json_each('"' || replace(hex(substr(w.cells, g.key * 16 * w.width + 1, 16 * w.width)), 'D', '-') || '"') AS wd
    CROSS JOIN json_each(g.value) AS j
    CROSS JOIN _function AS f ON f.id = j.value
);

CREATE VIEW metrics AS
SELECT r.id AS run_id, r.instance, r.config, f.module, f.name AS function, m.name AS metric,
       CAST(substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) AS REAL) * b.step / b.divisor AS value,
       r.repeat
FROM _run AS r
CROSS JOIN _metric_source AS s ON s.id BETWEEN r.id << 24 AND (r.id << 24) + 16777215 AND +s.scope = 'function'
CROSS JOIN _block AS b ON b.id BETWEEN s.first_block AND s.first_block + 2047
     AND substr(s.supplied, b.id - s.first_block + 1, 1) = '1' AND b.width > 0
CROSS JOIN _metric AS m ON m.id = b.metric_id
CROSS JOIN json_each(s.items) AS g
CROSS JOIN json_each('"' || replace(hex(substr(b.cells, g.key * 16 * b.width + 1, 16 * b.width)), 'D', '-') || '"') AS d
CROSS JOIN json_each(g.value) AS j ON CAST(substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) AS REAL) <> 0
CROSS JOIN _function AS f ON f.id = j.value;

CREATE VIEW run_metrics AS
SELECT r.id AS run_id, r.instance, r.config, m.name AS metric,
       CAST(CAST(replace(hex(b.cells), 'D', '-') AS REAL) * b.step / b.divisor AS REAL) AS value, r.repeat
FROM _run AS r
CROSS JOIN _metric_source AS s ON s.id BETWEEN r.id << 24 AND (r.id << 24) + 16777215 AND +s.scope = 'run'
CROSS JOIN _block AS b ON b.id BETWEEN s.first_block AND s.first_block + 2047
     AND substr(s.supplied, b.id - s.first_block + 1, 1) = '1' AND b.cells < x'F0'
CROSS JOIN _metric AS m ON m.id = b.metric_id;

CREATE VIEW breakdowns AS
SELECT r.id AS run_id, r.instance, r.config, CAST(s.kind AS TEXT) AS kind,
       CAST(iif(j.type = 'array', json_extract(j.value, '$[0]') || ' / ' || f.name, j.value) AS TEXT) AS item,
       m.name AS metric,
       CAST(substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) AS REAL) * b.step / b.divisor AS value,
       r.repeat, f.module, f.name AS function
FROM _run AS r
CROSS JOIN _metric_source AS s ON s.id BETWEEN r.id << 24 AND (r.id << 24) + 16777215 AND +s.scope = 'breakdown'
CROSS JOIN _block AS b ON b.id BETWEEN s.first_block AND s.first_block + 2047
     AND substr(s.supplied, b.id - s.first_block + 1, 1) = '1'
CROSS JOIN _metric AS m ON m.id = b.metric_id
CROSS JOIN json_each(s.items) AS g
CROSS JOIN json_each('"' || replace(hex(substr(b.cells, g.key * 16 * b.width + 1, 16 * b.width)), 'D', '-') || '"') AS d
CROSS JOIN json_each(g.value) AS j
     ON j.type <> 'integer' AND (b.adds OR substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) < 'F')
LEFT JOIN _function AS f ON f.id = iif(j.type = 'array', json_extract(j.value, '$[1]'), NULL);

CREATE VIEW warnings AS
SELECT p.path, w.line, w.message, p.run_id
FROM _report_warning AS w
CROSS JOIN _report AS p ON p.id = w.report_id
UNION ALL
SELECT path, NULL, message, id FROM _file_warning LEFT JOIN _run USING (instance, config, repeat);

-- The mean of `top` for each config. An instance is the mean of its runs that have samples, every
-- instance weighs the same, and a function that has no row in a run counts as 0 there.
CREATE VIEW ranking AS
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
ORDER BY p.config, mean_share DESC, h.function, h.module;
