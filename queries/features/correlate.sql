-- summary: Which features predict a function's share, strongest first.
-- help: Numbers are tested by Spearman's rank correlation and categories by Kruskal-Wallis. Trust
-- help: `finding`, not p: about 1 in 20 of the findings is chance. Where instances form families, a
-- help: finding must hold within the families or between their means, since relatives are no independent
-- help: evidence. Shares add up to 1, so one function's rise is the others' fall; --metric time avoids that.
-- example: --within family
-- takes: by inclusive
-- param: function? function | Test only this function.
-- param: feature? feature | Test only this feature, or a tag.
-- param: metric measure = share | What to predict: share, time, cpi, or any other metric. One that no function has is of whole runs, as `(total)`.
-- param: within? feature | A confounder to remove, by ranking within its groups or by partial correlation.
-- param: functions integer = 20 | How many of the hottest functions to test.
-- param: family? feature | The feature that groups related instances, or `none`. Default: `family`, else the first text feature whose values repeat.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: feature text | The feature.
-- column: n integer | The instances where both are known.
-- column: rho number | From -1 to 1; NULL for a category.
-- column: p number | Two-sided, for this test alone.
-- column: q number | `p_strict`, adjusted for all the tests made by Benjamini-Hochberg.
-- column: finding text | `rises`, `falls` or `differs` if q is below 0.05.
-- column: p_strict number | The p that also allows for short runs and for families.
-- column: basis text | Whether the finding holds `within families` or `between families`. Its direction can then differ from rho's.
-- minor: module, p_strict, p, n, basis
SELECT function, module, feature, n, rho, p, q, finding, p_strict, basis
FROM correlations(:function, :feature, :metric, :within, :functions, :family)
ORDER BY p_strict, p, abs(rho) DESC, function, module, feature;
