-- summary: The call paths down to a function.
-- help: Shows in which contexts a function is hot, where `callers` shows only the last step. A path
-- help: ends at the function's outermost call, so the shares add up to its inclusive share.
-- example: --function malloc
-- takes: by
-- param: function function | Its exact name, a unique part of it, or `NAME @ MODULE`.
-- column: stack text | The frames, root first and joined by `;`.
-- column: mean_share share | The share of the function and all that it calls there, averaged over the instances that have stacks.
-- column: max_share share | That share on the instance where it is largest.
-- column: seen_in integer | The instances where the path has samples.
-- empty: no stack with samples passes through this function
SELECT stack, sum(share) / instances AS mean_share, max(share) AS max_share, count(*) AS seen_in
FROM instance_paths(:function)
GROUP BY stack
ORDER BY mean_share DESC, stack;
