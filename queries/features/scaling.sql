-- summary: How each function's time grows with a feature.
-- help: An exponent of 2 means that twice the size takes four times as long, so the largest
-- help: exponent will rule on larger inputs. The fit uses only the instances where the function
-- help: appears, at least 4. It means little where r_squared is low, as across unlike families.
-- example: --feature nodes
-- takes: by inclusive
-- param: feature feature | A positive number, such as a size.
-- column: function text | The function, or the group that --by makes.
-- column: module text | Its executable or library.
-- column: n integer | The instances in the fit.
-- column: exponent number | The least-squares slope of log time on log feature.
-- column: low number | The lower end of its 95% interval.
-- column: high number | The upper end.
-- column: r_squared number | The part of the variation that the fit explains.
-- column: mean_share share | Its mean share of the instances.
SELECT function, module, n, exponent, low, high, r_squared, mean_share
FROM scaling_fits(:feature)
ORDER BY mean_share DESC, function, module;
