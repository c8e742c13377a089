-- The views at the end are the public schema. Tables, which start with an underscore, are private.
-- docs/architecture.md gives the reasons for the layout.

-- Names, stored once. Rows are never deleted, so a process may cache their ids.

CREATE TABLE _function (
    id     INTEGER PRIMARY KEY,
    module TEXT NOT NULL,
    name   TEXT NOT NULL,
    UNIQUE (name, module)
);

CREATE TABLE _symbol (
    id          INTEGER PRIMARY KEY,
    function_id INTEGER NOT NULL,
    signature   TEXT NOT NULL,
    file        TEXT NOT NULL,
    UNIQUE (function_id, signature, file)
);

CREATE TABLE _metric (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- What was loaded.

-- Tells the exports of different databases apart.
CREATE TABLE _identity (token TEXT NOT NULL);
INSERT INTO _identity VALUES (hex(randomblob(16)));

CREATE TABLE _report (
    id        INTEGER PRIMARY KEY,
    run_id    INTEGER NOT NULL,
    part      TEXT NOT NULL,
    path      TEXT NOT NULL,
    stamp     TEXT,             -- size and times of the file; NULL if too recent to be trusted
    hash      TEXT NOT NULL,
    kind      TEXT NOT NULL,
    shape     INTEGER NOT NULL, -- equal for reports of the same kind and columns
    tags      TEXT NOT NULL,    -- JSON, from the pattern and --tag
    cpu_time  REAL,
    loaded_at TEXT NOT NULL
);
CREATE INDEX _report_by_place ON _report (run_id, part);
CREATE INDEX _report_by_path ON _report (path);

-- Both in postcard's encoding: the _symbol id of each of the report's symbols, and its tables.
CREATE TABLE _report_content (
    report_id INTEGER PRIMARY KEY,
    symbols   BLOB NOT NULL,
    content   BLOB NOT NULL
);

CREATE TABLE _problem (
    path    TEXT PRIMARY KEY,
    line    INTEGER,
    message TEXT NOT NULL
) WITHOUT ROWID;

-- Users' tables keep their keys as written, since the instance that one names may arrive later.
-- `stem` is a name without folders and extensions; `load` orders the tables in time.
CREATE TABLE _feature_cell (
    stem TEXT NOT NULL,
    key  TEXT NOT NULL,
    name TEXT NOT NULL COLLATE NOCASE,
    value,
    load INTEGER NOT NULL,
    PRIMARY KEY (stem, key, name)
) WITHOUT ROWID;

-- An empty config or repeat stands for every one.
CREATE TABLE _listing (
    stem   TEXT NOT NULL,
    key    TEXT NOT NULL,
    config TEXT NOT NULL,
    repeat TEXT NOT NULL,
    status TEXT,
    tags   TEXT NOT NULL,
    load   INTEGER NOT NULL,
    PRIMARY KEY (stem, key, config, repeat)
) WITHOUT ROWID;

-- The features.csv files found in folders, so that an unchanged one undoes no later update.
CREATE TABLE _found_sheet (
    path TEXT PRIMARY KEY,
    hash TEXT NOT NULL
) WITHOUT ROWID;

-- What is derived from the above, again whenever a run's reports or a stem's rows change.

CREATE TABLE _run (
    id            INTEGER PRIMARY KEY,
    instance      TEXT NOT NULL,
    config        TEXT NOT NULL,
    repeat        TEXT NOT NULL,
    stem          TEXT NOT NULL,
    status        TEXT NOT NULL DEFAULT 'ok',
    cpu_time      REAL,
    elapsed_time  REAL,
    clockticks    REAL,
    instructions  REAL,
    cpi           REAL,
    weight_metric TEXT,
    weight        REAL,
    samples       INTEGER NOT NULL DEFAULT 0,
    truncated     INTEGER NOT NULL DEFAULT 0,
    has_stacks    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (instance, config, repeat)
);
CREATE INDEX _run_by_stem ON _run (stem);

-- All that a ranking reads: a little-endian u32 symbol id and f64 weight per row with weight.
CREATE TABLE _ranking (
    run_id  INTEGER PRIMARY KEY,
    weights BLOB NOT NULL
);

-- id is the run's id times 2^24, plus the function's position in the run's vectors.
CREATE TABLE _hotspot (
    id           INTEGER PRIMARY KEY,
    function_id  INTEGER NOT NULL,
    cpu_time     REAL,
    clockticks   REAL,
    instructions REAL,
    weight       REAL -- NULL where it is cpu_time
);

CREATE TABLE _item (
    run_id      INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    position    INTEGER NOT NULL,
    name        TEXT NOT NULL,
    function_id INTEGER,
    PRIMARY KEY (run_id, kind, position)
) WITHOUT ROWID;

-- One metric of all of a run's functions (kind '') or items. The value at a position is that
-- element of the JSON array, times step, over divisor.
CREATE TABLE _vector (
    run_id    INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    metric_id INTEGER NOT NULL,
    step      REAL NOT NULL,
    divisor   REAL NOT NULL,
    multiples TEXT NOT NULL,
    UNIQUE (run_id, kind, metric_id)
);

CREATE TABLE _run_metric (
    run_id    INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    value     REAL NOT NULL,
    PRIMARY KEY (run_id, metric_id)
) WITHOUT ROWID;

CREATE TABLE _tag (
    run_id INTEGER NOT NULL,
    name   TEXT NOT NULL COLLATE NOCASE,
    listed INTEGER NOT NULL, -- from a run table, which overrides the reports
    value  NUMERIC,
    text   TEXT NOT NULL,
    PRIMARY KEY (run_id, name, listed)
) WITHOUT ROWID;

CREATE TABLE _feature (
    stem     TEXT NOT NULL,
    instance TEXT NOT NULL,
    name     TEXT NOT NULL COLLATE NOCASE,
    value,
    PRIMARY KEY (instance, name)
) WITHOUT ROWID;
CREATE INDEX _feature_by_stem ON _feature (stem);

-- CROSS JOIN fixes the order of the loops, so that a condition on runs skips the other runs' rows.

CREATE VIEW runs AS
SELECT id AS run_id, instance, config, repeat, status, cpu_time, elapsed_time, clockticks,
       instructions, cpi, weight_metric, weight, samples, truncated, has_stacks
FROM _run;

CREATE VIEW hotspots AS
SELECT r.id AS run_id, r.instance, r.config, f.module, f.name AS function, h.cpu_time,
       coalesce(h.weight, h.cpu_time) / nullif(r.weight, 0) AS share,
       h.clockticks, h.instructions, h.clockticks / nullif(h.instructions, 0) AS cpi, r.repeat
FROM _run AS r
CROSS JOIN _hotspot AS h ON h.id BETWEEN r.id << 24 AND (r.id << 24) + 16777215
CROSS JOIN _function AS f ON f.id = h.function_id;

CREATE VIEW metrics AS
SELECT r.id AS run_id, r.instance, r.config, f.module, f.name AS function, m.name AS metric,
       j.value * v.step / v.divisor AS value, r.repeat
FROM _run AS r
CROSS JOIN _vector AS v ON v.run_id = r.id AND v.kind = ''
CROSS JOIN _metric AS m ON m.id = v.metric_id
CROSS JOIN json_each(v.multiples) AS j ON j.value <> 0
CROSS JOIN _hotspot AS h ON h.id = (r.id << 24) + j.key
CROSS JOIN _function AS f ON f.id = h.function_id;

CREATE VIEW run_metrics AS
SELECT r.id AS run_id, r.instance, r.config, m.name AS metric, v.value, r.repeat
FROM _run AS r
CROSS JOIN _run_metric AS v ON v.run_id = r.id
CROSS JOIN _metric AS m ON m.id = v.metric_id;

CREATE VIEW breakdowns AS
SELECT r.id AS run_id, r.instance, r.config, v.kind, i.name AS item, m.name AS metric,
       j.value * v.step / v.divisor AS value, r.repeat, f.module, f.name AS function
FROM _run AS r
CROSS JOIN _vector AS v ON v.run_id = r.id AND v.kind > ''
CROSS JOIN _metric AS m ON m.id = v.metric_id
CROSS JOIN json_each(v.multiples) AS j ON j.value IS NOT NULL
CROSS JOIN _item AS i ON i.run_id = r.id AND i.kind = v.kind AND i.position = j.key + 0
LEFT JOIN _function AS f ON f.id = i.function_id;

CREATE VIEW features AS
SELECT instance, name, value FROM _feature WHERE value IS NOT NULL;

CREATE VIEW tags AS
SELECT run_id, name, value, text
FROM _tag AS t
WHERE listed
   OR NOT EXISTS (SELECT 1 FROM _tag WHERE run_id = t.run_id AND name = t.name AND listed);

CREATE VIEW reports AS
SELECT r.id AS run_id, r.instance, r.config, r.repeat, p.part, p.kind, p.path, p.hash,
       p.cpu_time, p.loaded_at
FROM _run AS r
CROSS JOIN _report AS p ON p.run_id = r.id;

CREATE VIEW problems AS
SELECT path, line, message FROM _problem;
