-- Format 3 has a plain row for each run and function, and for each whole-run metric, so that SQL can
-- look them up and join them. Its views work in SQLite 3.26. It also records which file a report came
-- from, which of its names the user gave, and the facts that decide whether a run counts. After this
-- script, src/store/migration.rs fills in the kinds, headlines, variants and loads, masks the secrets
-- that earlier formats stored and derives every run again, all in the same transaction.

-- The views go first and come back last, because every ALTER TABLE parses all of them again.
DROP VIEW problems;
DROP VIEW warnings;
DROP VIEW features;
DROP VIEW tags;
DROP VIEW reports;
DROP VIEW ranking;
DROP VIEW runs;
DROP VIEW hotspots;
DROP VIEW metrics;
DROP VIEW run_metrics;
DROP VIEW breakdowns;

-- The file's inode, size and times of modification and birth. A rename keeps them, and a rewrite does not.
ALTER TABLE _report ADD COLUMN file_id TEXT;
CREATE INDEX _report_by_file ON _report (file_id);

-- JSON: the instance, config, repeat and part, as far as a pattern or a flag gave them. Both columns
-- are NULL for a report that an earlier format stored.
ALTER TABLE _report ADD COLUMN given_names TEXT;

-- A fingerprint becomes JSON. A file's was its size and two times with colons, and a folder's a hash.
UPDATE _report SET fingerprint = CASE
    WHEN fingerprint GLOB '*:*:*' THEN '{"file":[' || replace(fingerprint, ':', ',') || ']}'
    ELSE json_object('folder', fingerprint)
END
WHERE fingerprint IS NOT NULL;

-- JSON: each kind of report in the file, with what it is broken down by. `kind` has them in words.
ALTER TABLE _report ADD COLUMN kinds TEXT NOT NULL DEFAULT '{}';

-- What is wrong in one line, without the cause and the fix that `message` adds.
ALTER TABLE _report_warning ADD COLUMN headline TEXT;

-- One table for the files that did not load and for those that were skipped with a warning. Such a
-- file keeps the names of its run, which need not exist.
CREATE TABLE _old_problem AS SELECT * FROM _problem;
DROP TABLE _problem;
CREATE TABLE _problem (
    path       TEXT NOT NULL,
    is_warning INTEGER NOT NULL,
    line       INTEGER,
    headline   TEXT,
    message    TEXT NOT NULL,
    instance   TEXT,
    config     TEXT,
    repeat     TEXT,
    PRIMARY KEY (path, is_warning)
) WITHOUT ROWID;
INSERT INTO _problem SELECT path, 0, line, NULL, message, instance, config, repeat FROM _old_problem;
INSERT INTO _problem SELECT path, 1, NULL, NULL, message, instance, config, repeat FROM _file_warning;
DROP TABLE _old_problem;
DROP TABLE _file_warning;

-- Every `rename`, with its time in microseconds. campaign::renames replays them in that order.
CREATE TABLE _rename (
    time INTEGER NOT NULL,
    kind TEXT NOT NULL, -- 'instance' or 'config'
    old  TEXT NOT NULL,
    new  TEXT NOT NULL,
    PRIMARY KEY (time, kind, old, new)
) WITHOUT ROWID;

-- The rules of `exclude`, in which an empty name stands for every one. The latest rule that covers a
-- run decides. A 'lifted' rule decides nothing, and is kept so that `merge` does not bring it back.
CREATE TABLE _exclusion (
    instance TEXT NOT NULL,
    config   TEXT NOT NULL,
    repeat   TEXT NOT NULL,
    state    TEXT NOT NULL, -- 'excluded', 'included' or 'lifted'
    time     INTEGER NOT NULL,
    PRIMARY KEY (instance, config, repeat)
) WITHOUT ROWID;

-- Derived from those rules. No view shows such a run.
ALTER TABLE _run ADD COLUMN is_excluded INTEGER NOT NULL DEFAULT 0;
CREATE INDEX _excluded_run ON _run (instance) WHERE is_excluded;

-- JSON: the path and size of a recorded run's input. They give the features that are automatic.
ALTER TABLE _report ADD COLUMN input TEXT;
CREATE INDEX _report_with_input ON _report (run_id) WHERE input IS NOT NULL;
ALTER TABLE _feature ADD COLUMN is_automatic INTEGER NOT NULL DEFAULT 0;
CREATE INDEX _automatic_feature ON _feature (name) WHERE is_automatic;

-- Where each feature first appeared: the load of its table, and its column there. Earlier formats did
-- not record that, so their features share the first place.
CREATE TABLE _feature_order (
    name     TEXT NOT NULL COLLATE NOCASE PRIMARY KEY,
    load     INTEGER NOT NULL,
    position INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO _feature_order SELECT DISTINCT name COLLATE NOCASE, 0, 0 FROM _feature_cell;

DROP TABLE _hotspot_source;
DROP TABLE _metric_source;
DELETE FROM _run_table;
DELETE FROM _block WHERE id < 0;

-- JSON: the codes of the --ok-exit that was last given with the file, or NULL.
ALTER TABLE _report ADD COLUMN ok_exit TEXT;
ALTER TABLE _listing ADD COLUMN ok_exit TEXT;

-- The total of the report's functions in Wall Time.
ALTER TABLE _report ADD COLUMN wall_time REAL;

-- 1 if the report's file no longer loads.
ALTER TABLE _report ADD COLUMN is_stale INTEGER NOT NULL DEFAULT 0;
UPDATE _report SET is_stale = 1 WHERE EXISTS (
    SELECT 1 FROM _problem AS p JOIN _run AS r ON r.id = _report.run_id
    WHERE p.path = _report.path AND NOT p.is_warning AND ifnull(p.config, r.config) = r.config
);

-- The words of `ingest --status`, in the form of campaign::outcome::word_of.
CREATE TABLE _status_word (
    word    TEXT PRIMARY KEY,
    outcome TEXT NOT NULL
) WITHOUT ROWID;

-- Equal for the configs that one command brought. It is NULL for a config with a fixed place.
ALTER TABLE _config ADD COLUMN load INTEGER;

-- What the run tables say of a run, beside listed_status.
ALTER TABLE _run ADD COLUMN listed_exit TEXT;
ALTER TABLE _run ADD COLUMN listed_ok_exit TEXT;
ALTER TABLE _run ADD COLUMN listed_elapsed_time REAL;
ALTER TABLE _run DROP COLUMN logged_status;

-- cpu_time with what the profile missed of a recorded run. The analyses judge runs by it.
ALTER TABLE _run ADD COLUMN whole_cpu_time REAL;

-- The class of the status, or NULL for an unknown word. campaign::run::Run describes the others.
ALTER TABLE _run ADD COLUMN outcome TEXT DEFAULT 'finished';
ALTER TABLE _run ADD COLUMN has_unexplained_exit INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _run ADD COLUMN ranks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _run ADD COLUMN lacks_ranks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _run ADD COLUMN is_stale INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _run ADD COLUMN is_like_time INTEGER NOT NULL DEFAULT 0;

-- The status that a run ended with, if its answer is wrong. `status` and `outcome` then say so.
ALTER TABLE _run ADD COLUMN overruled_status TEXT;

-- Each name to which `--by name` changes some function's name, with the first function that has it.
CREATE TABLE _folded_name (
    name     TEXT NOT NULL,
    module   TEXT NOT NULL,
    first_id INTEGER NOT NULL,
    PRIMARY KEY (name, module)
) WITHOUT ROWID;

-- The functions that have the folded name of an earlier function.
CREATE TABLE _variant (
    function_id INTEGER PRIMARY KEY,
    first_id    INTEGER NOT NULL
);

-- A column is NULL if the run did not measure it.
CREATE TABLE _hotspot (
    run_id       INTEGER NOT NULL,
    function_id  INTEGER NOT NULL,
    cpu_time     REAL,
    share        REAL,
    clockticks   REAL,
    instructions REAL,
    PRIMARY KEY (run_id, function_id)
) WITHOUT ROWID;

CREATE TABLE _run_metric (
    run_id    INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    value     REAL NOT NULL,
    PRIMARY KEY (run_id, metric_id)
) WITHOUT ROWID;

-- The other metrics of functions and of breakdowns stay packed in _block, since a row for each value
-- would be as large as the reports. A source points a run at the blocks of up to 256 rows of a table.
--
-- `items` is JSON with an element for each row, in arrays of 16. For a function that is its id. For a
-- breakdown it is the item's name, or [name, function id]. It is 0 if another source has the value.
CREATE TABLE _metric_source (
    id          INTEGER PRIMARY KEY,
    run_id      INTEGER NOT NULL,
    kind        TEXT NOT NULL,    -- of the breakdown; empty for functions
    first_block INTEGER NOT NULL, -- the _block id of the first column
    supplied    TEXT NOT NULL,    -- a character for each column: 1 if the run takes it from here
    items       TEXT NOT NULL
);
CREATE INDEX _metric_source_by_run ON _metric_source (run_id, kind);

-- Fixed statistics give the same query plans at every size. They make only _run small enough to scan,
-- so a query reaches every other row by its key. They also overstate the functions of a run, so that
-- a join with `metrics` decodes each block once and looks up the rows of _hotspot.
ANALYZE sqlite_master;
DELETE FROM sqlite_stat1;
INSERT INTO sqlite_stat1 VALUES
    ('_run', 'sqlite_autoindex__run_1', '10000 4 2 1'),
    ('_run', '_run_by_stem', '10000 4'),
    ('_run', '_excluded_run', '10 4'),
    ('_function', 'sqlite_autoindex__function_1', '4000000000 1 1'),
    ('_metric', 'sqlite_autoindex__metric_1', '4000000000 1'),
    ('_hotspot', '_hotspot', '4000000000 30000 1'),
    ('_run_metric', '_run_metric', '4000000000 10 1'),
    ('_metric_source', '_metric_source_by_run', '4000000000 8 8'),
    ('_block', NULL, '4000000000');
ANALYZE sqlite_master;

CREATE VIEW problems AS
SELECT path, line, message FROM _problem WHERE NOT is_warning;

CREATE VIEW warnings AS
SELECT p.path, w.line, w.message, p.run_id
FROM _report_warning AS w
CROSS JOIN _report AS p ON p.id = w.report_id
WHERE p.run_id NOT IN (SELECT id FROM _run WHERE is_excluded)
UNION ALL
SELECT path, line, message, id FROM _problem LEFT JOIN _run USING (instance, config, repeat)
WHERE is_warning AND is_excluded IS NOT 1;

CREATE VIEW features AS
SELECT instance, name, value FROM _feature
WHERE value IS NOT NULL AND instance NOT IN (
    SELECT instance FROM _run AS r
    WHERE is_excluded AND NOT EXISTS (SELECT 1 FROM _run WHERE instance = r.instance AND NOT is_excluded)
);

CREATE VIEW tags AS
SELECT run_id, name, value, text
FROM _tag AS t
WHERE (listed OR NOT EXISTS (SELECT 1 FROM _tag WHERE run_id = t.run_id AND name = t.name AND listed))
  AND run_id NOT IN (SELECT id FROM _run WHERE is_excluded);

CREATE VIEW reports AS
SELECT r.id AS run_id, r.instance, r.config, r.repeat, p.part, p.kind, p.path, p.hash,
       p.cpu_time, p.loaded_at, p.kinds
FROM _run AS r
CROSS JOIN _report AS p ON p.run_id = r.id
WHERE NOT r.is_excluded;

-- A run table's elapsed times may be of another clock, so they stand in only if no report has any.
CREATE VIEW runs AS
SELECT id AS run_id, instance, config, repeat, status, cpu_time,
       CAST(CASE WHEN listed_elapsed_time IS NULL THEN elapsed_time
                 WHEN EXISTS (SELECT 1 FROM _run AS timed
                              WHERE timed.elapsed_time IS NOT NULL AND NOT timed.is_excluded) THEN elapsed_time
                 ELSE listed_elapsed_time END AS REAL) AS elapsed_time,
       clockticks, instructions, cpi, weight_metric, weight, samples, truncated, has_stacks, exit_code,
       peak_memory, outcome
FROM _run
WHERE NOT is_excluded;

CREATE VIEW hotspots AS
SELECT r.id AS run_id, r.instance, r.config, f.module, f.name AS function, h.cpu_time, h.share,
       h.clockticks, h.instructions, h.clockticks / nullif(h.instructions, 0) AS cpi, r.repeat
FROM _run AS r
JOIN _hotspot AS h ON h.run_id = r.id
JOIN _function AS f ON f.id = h.function_id
WHERE NOT r.is_excluded;

CREATE VIEW run_metrics AS
SELECT r.id AS run_id, r.instance, r.config, m.name AS metric, v.value, r.repeat
FROM _run AS r
JOIN _run_metric AS v ON v.run_id = r.id
JOIN _metric AS m ON m.id = v.metric_id
WHERE NOT r.is_excluded;

-- Each block that a run takes a metric from. `likelihood` tells SQLite that the range is short.
CREATE VIEW _supplied_block AS
SELECT s.id AS source_id, s.run_id, s.kind, s.items, b.metric_id, b.adds, b.notation, b.step, b.divisor, b.width, b.cells
FROM _metric_source AS s
JOIN _block AS b ON likelihood(b.id >= s.first_block, 0.0001) AND likelihood(b.id <= s.first_block + 2047, 0.0001)
     AND substr(s.supplied, b.id - s.first_block + 1, 1) = '1';

-- In the two views below, `g` walks over the groups of 16 items, and `j` over the items of one group.
-- `d` is a single row with the group's digits. Without it, GROUP BY would sort whole blocks. The path
-- of `j` is always '$', and names `d` only so that the digits are made once for each group. `+` keeps
-- SQLite from building an index of all sources or blocks.

CREATE VIEW metrics AS
SELECT r.id AS run_id, r.instance, r.config, f.module, f.name AS function, m.name AS metric,
       CAST(substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) AS REAL) * b.step / b.divisor AS value,
       r.repeat
FROM _run AS r
JOIN _supplied_block AS b ON b.run_id = r.id AND +b.kind = '' AND b.width > 0
JOIN _metric AS m ON m.id = +b.metric_id
JOIN json_each(b.items) AS g
JOIN json_each('"' || replace(hex(substr(b.cells, g.key * 16 * b.width + 1, 16 * b.width)), 'D', '-') || '"') AS d
JOIN json_each(g.value, substr('$' || d.value, 1, 1)) AS j
     ON CAST(substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) AS REAL) <> 0
JOIN _function AS f ON f.id = j.value
WHERE NOT r.is_excluded;

CREATE VIEW breakdowns AS
SELECT r.id AS run_id, r.instance, r.config, b.kind,
       CAST(CASE j.type WHEN 'array' THEN json_extract(j.value, '$[0]') || ' / ' || f.name ELSE j.value END AS TEXT) AS item,
       m.name AS metric,
       CAST(substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) AS REAL) * b.step / b.divisor AS value,
       r.repeat, f.module, f.name AS function
FROM _run AS r
JOIN _supplied_block AS b ON b.run_id = r.id AND b.kind <> ''
JOIN _metric AS m ON m.id = +b.metric_id
JOIN json_each(b.items) AS g
JOIN json_each('"' || replace(hex(substr(b.cells, g.key * 16 * b.width + 1, 16 * b.width)), 'D', '-') || '"') AS d
JOIN json_each(g.value, substr('$' || d.value, 1, 1)) AS j
     ON j.type <> 'integer' AND (b.adds OR substr(d.value, j.key * 2 * b.width + 1, 2 * b.width) < 'F')
LEFT JOIN _function AS f ON f.id = CASE j.type WHEN 'array' THEN json_extract(j.value, '$[1]') END
WHERE NOT r.is_excluded;

-- The mean of `top` for each config. Its runs with samples are grouped by whether they failed and by
-- what their shares are of, and only the best group counts. An instance is the mean of its runs,
-- every instance weighs the same, and a function that has no row in a run counts as 0 there.
CREATE VIEW ranking AS
WITH sampled AS (
    SELECT r.run_id, r.config, r.instance,
           ifnull(r.outcome IN ('failed', 'memout'), 0) OR s.lacks_ranks AS is_partial,
           CASE WHEN s.is_like_time THEN ''
                WHEN r.weight_metric IN ('Wall Samples', 'Wall Time in an Unknown Unit') THEN 'Wall Time'
                ELSE r.weight_metric END AS event
    FROM runs AS r CROSS JOIN _run AS s ON s.id = r.run_id
    WHERE r.weight > 0
),
kinds AS (
    SELECT config, is_partial, event, count(*) AS size, count(DISTINCT instance) AS instances
    FROM sampled GROUP BY config, is_partial, event
),
placed AS (
    SELECT *, row_number() OVER (
               PARTITION BY config ORDER BY is_partial, event <> '', event <> 'Wall Time', size DESC, event) AS place
    FROM kinds
),
counted AS (
    SELECT run_id, config, instances * count(*) OVER (PARTITION BY config, instance) AS divisor
    FROM sampled JOIN placed USING (config, is_partial, event)
    WHERE place = 1
)
SELECT c.config, h.module, h.function, sum(h.share / c.divisor) AS mean_share
FROM counted AS c
CROSS JOIN hotspots AS h ON h.run_id = c.run_id
GROUP BY c.config, h.module, h.function
HAVING mean_share > 0
ORDER BY c.config, mean_share DESC, h.function, h.module;
