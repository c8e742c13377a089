-- summary: Which features predict a function's share, strongest first.
-- help: Numbers are tested by Spearman's rank correlation and categories by Kruskal-Wallis. Trust
-- help: q, not p: about 1 in 20 of the findings is chance. Both are approximate below 10 instances.
-- help: A correlation may only reflect that families differ; --within family removes that. Shares
-- help: add up to 1, so one function's rise is the others' fall; --metric time avoids that.
-- example: --within family
-- takes: by inclusive
-- param: function? function | Test only this function.
-- param: feature? feature | Test only this feature.
-- param: metric metric = share | What to predict: share, time, cpi, or any event or other metric.
-- param: within? feature | A confounder to remove, by ranking within its groups or by partial correlation.
-- param: functions integer = 20 | How many of the hottest functions to test.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: feature text | The feature.
-- column: n integer | The instances where both are known.
-- column: rho number | From -1 to 1; NULL for a category.
-- column: p number | Two-sided, for this test alone.
-- column: q number | Adjusted for all the tests made, by Benjamini-Hochberg.
-- column: finding text | `rises`, `falls` or `differs` if q is below 0.05.
SELECT function, module, feature, n, rho, p, q,
       CASE WHEN q >= 0.05 THEN NULL WHEN rho > 0 THEN 'rises' WHEN rho < 0 THEN 'falls' ELSE 'differs' END AS finding
FROM correlations(:function, :feature, :metric, :within, :functions)
ORDER BY p, abs(rho) DESC, function, module, feature;
