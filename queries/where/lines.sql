-- summary: The hot source lines, across the instances that have them.
-- help: Needs a report by source line, or a `perf.data` of a program with debug information. Inlined
-- help: code counts at its own line, and a sample can land a few instructions after its cause.
-- example: --function propagate --source src
-- takes: by
-- param: function? function | Only this function's lines.
-- param: source? text | A folder that has the source files, at any depth, as they were when profiled.
-- column: file text | The source file, as the reports name it.
-- column: line integer | The line.
-- column: mean_share share | Its share of an instance, averaged over the instances that have lines.
-- column: seen_in integer | The instances where it has samples.
-- column: function text | The function that has most of its time, if the reports say.
-- column: source text | Its text, with --source.
-- empty: no samples of this function have a source line; build it with -g
WITH by_function AS (
    SELECT file, line, function, instance, share / instances AS part,
           sum(share) OVER (PARTITION BY file, line, function) AS of_function
    FROM instance_lines(:function)
    WHERE file IS NOT NULL
),
hot AS (
    -- Beside max(), SQLite takes `function` from the row that has it.
    SELECT file, line, sum(part) AS mean_share, count(DISTINCT instance) AS seen_in, function, max(of_function)
    FROM by_function
    GROUP BY file, line
)
SELECT file, line, mean_share, seen_in, function,
       (SELECT text FROM source_lines(:source, hot.file) AS s WHERE s.line = hot.line) AS source
FROM hot
ORDER BY mean_share DESC, file, line;
