-- summary: Gaps and suspect data that could bend the other answers.
-- help: Ask this before you trust a ranking. It sees only what was loaded or listed: for runs that
-- help: never wrote a report, give `status --runs` the plan. It also lists the instances on which
-- help: configs give different answers.
-- example: --config default
-- column: finding text | What is missing or suspect.
-- column: n integer | The runs, instances or files affected.
-- column: affected text | Which they are.
-- column: fix text | What to do.
-- empty: nothing is missing or suspect
WITH chosen AS MATERIALIZED (
    SELECT r.*, r.instance || iif(r.config = 'default', '', ' [' || r.config || ']')
                           || iif(r.repeat = '1', '', ' #' || r.repeat) AS run
    FROM selected_runs AS s CROSS JOIN runs AS r USING (run_id)
),
loaded AS MATERIALIZED (SELECT p.* FROM chosen CROSS JOIN reports AS p USING (run_id)),
kinds AS MATERIALIZED (
    SELECT DISTINCT run_id, key || ifnull(' by ' || value, '') AS kind FROM loaded, json_each(loaded.kinds)
    WHERE key NOT IN ('inlined-stacks', 'inlined-lines')
),
described AS MATERIALIZED (SELECT DISTINCT instance FROM main.features),
part_counts AS MATERIALIZED (
    SELECT run_id, kind, count(DISTINCT part) AS parts FROM loaded WHERE part <> '' GROUP BY run_id, kind
),
run_parts AS MATERIALIZED (
    SELECT run, config, max(parts) AS parts FROM part_counts JOIN chosen USING (run_id) GROUP BY run_id
),
answers AS MATERIALIZED (SELECT * FROM instance_answers),
waiting AS MATERIALIZED (SELECT run_id FROM unprofiled_waits),
findings (position, finding, item, fix) AS (
    SELECT 0, 'instances where configs disagree on the answer', instance, 'see the table `instance_answers`, and load the feature expected_answer'
    FROM answers WHERE disagreement IS NOT NULL
    UNION ALL
    SELECT 0, 'instances whose answer varies between repeats', instance, 'fix the seed, or let --answer take only what must not vary'
    FROM answers WHERE repeats_disagree
    UNION ALL
    SELECT 0, 'instances where a run gave no answer', instance, 'check their output, --answer and --ok-exit'
    FROM answers WHERE unanswered > 0
    UNION ALL
    SELECT 1, 'files that did not load', path, 'see `hotspotdb status`' FROM problems
    UNION ALL
    SELECT DISTINCT 1, 'files with warnings', path, 'see `hotspotdb status`'
    FROM main.warnings WHERE run_id IS NULL OR run_id IN (SELECT run_id FROM chosen)
    UNION ALL
    SELECT 2, 'runs with status ' || status, run,
           CASE WHEN outcome IS NULL THEN 'give its class with `ingest --status`'
                WHEN status = 'wrong answer' THEN 'correct the program, or the feature expected_answer'
                ELSE 'run them again' END
    FROM chosen WHERE outcome IS NOT 'finished'
    UNION ALL
    SELECT 3, 'runs with no samples', run, 'load a report by function, or profile for longer'
    FROM chosen WHERE ifnull(weight, 0) = 0 AND run_id NOT IN waiting
    UNION ALL
    SELECT 3, 'runs whose profile leaves out much waiting', run, 'record them again with --waits and --replace'
    FROM chosen WHERE run_id IN waiting
    UNION ALL
    SELECT 4, CASE kind WHEN 'extracted' THEN 'runs without a match of --extract'
                        WHEN 'answer' THEN 'runs without a match of --answer'
                        ELSE 'runs without a ' || kind || ' report' END,
           run, iif(kind IN ('extracted', 'answer'), 'check their output', 'export and load it')
    FROM chosen, (SELECT DISTINCT kind FROM kinds WHERE kind NOT IN ('killed-job', 'missing-rank', 'recorded-rank')) AS k
    WHERE (run_id, k.kind) NOT IN (SELECT run_id, kind FROM kinds)
    UNION ALL
    SELECT 5, 'runs with a missing rank', run, 'record them again with --replace'
    FROM chosen WHERE (run_id, 'missing-rank') IN kinds
    UNION ALL
    SELECT 5, 'runs whose parts have different reports', run, 'load the missing ones; a metric needs every part'
    FROM part_counts JOIN chosen USING (run_id) GROUP BY run_id HAVING min(parts) < max(parts)
    UNION ALL
    SELECT 5, 'runs with fewer parts than most of their config', run, 'load the missing ranks or nodes, unless they had fewer'
    FROM run_parts JOIN (SELECT config, median(parts) AS usual FROM run_parts GROUP BY config) USING (config)
    WHERE parts < usual
    UNION ALL
    SELECT 6, 'runs whose reports differ by over 10% in CPU time', run, 'check that they are of the same run, and not cut by -limit'
    FROM chosen WHERE run_id IN (
        SELECT run_id FROM loaded GROUP BY run_id, part HAVING max(cpu_time) > 1.1 * min(cpu_time)
    )
    UNION ALL
    SELECT 7, 'runs with a truncated profile', run, 'load the full report' FROM chosen WHERE truncated
    UNION ALL
    SELECT 8, 'runs with under 100 samples', run, 'sample faster, or add repeats'
    FROM chosen WHERE weight > 0 AND samples < 100 AND run_id NOT IN waiting
    UNION ALL
    SELECT 9, 'runs with over 5% ' || iif(is_of_py_spy, 'outside Python functions', 'in unresolved symbols'), run,
           iif(is_of_py_spy, 'start fewer processes, or see the native code with `record --profiler sampler`',
               'build with -g, do not strip, and report before you rebuild')
    FROM (SELECT run, run_id IN (SELECT run_id FROM kinds WHERE kind IN ('py-spy', 'speedscope')) AS is_of_py_spy
          FROM unresolved_shares CROSS JOIN chosen USING (run_id) WHERE share > 0.05)
    UNION ALL
    SELECT DISTINCT 10, 'instances without features', instance, 'load them with `hotspotdb features`'
    FROM chosen WHERE instance NOT IN described
    UNION ALL
    SELECT DISTINCT 11, 'instances without the feature ' || name, c.instance, 'fill it in'
    FROM chosen AS c, (SELECT DISTINCT name FROM main.features) AS f
    WHERE c.instance IN described
      AND NOT EXISTS (SELECT 1 FROM features WHERE instance = c.instance AND name = f.name)
    UNION ALL
    SELECT 12, 'features without runs', instance, 'profile them, or correct the keys'
    FROM described WHERE instance NOT IN (SELECT instance FROM main.runs)
)
SELECT finding, count(*) AS n, group_concat(item, ', ' ORDER BY item) AS affected, fix
FROM findings
GROUP BY position, finding
ORDER BY position, finding;
