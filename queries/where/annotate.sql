-- summary: A function's source, with the share of each line.
-- help: A line's share includes all that is inlined there, but not the functions that it calls. The
-- help: function may be inlined itself. A sample can land a few instructions after its cause.
-- help: Two builds are aligned by their text, so a changed line is two rows. Each build's shares are of
-- help: its own total, so a share can rise because other code got faster; `compare` has the times.
-- example: --function propagate
-- default: limit = 0
-- param: function function | Its exact name, a unique part of it, or `NAME @ MODULE`.
-- param: base? config | With --new, the build to show beside it.
-- param: new? config | With --base, the build that `line` and `mean_share` are of.
-- param: context number = 2 | How many lines to show before and after a hot line.
-- param: source? text | A folder that has the source files, at any depth, if `record` did not keep them.
-- column: file path | The source file. Code without a line has none, and comes last.
-- column: line integer | The line, unless only the base has it.
-- column: mean_share share | Its share of an instance, averaged. A line that is only context has none.
-- column: seen_in integer | The instances where it has samples.
-- column: base_line integer | The same line in the base, unless it is new or changed.
-- column: base_share share | Its mean share there.
-- column: source code | Its text.
-- column: inlines text | The functions that are inlined at it, hottest first.
-- limit-by: mean_share
-- empty: this function has no samples of its own with a source line; see its `callees`, or build it with -g
SELECT file, line, mean_share, seen_in, base_line, base_share, source, inlines
FROM annotated_lines(:function, :base, :new, :context, :source)
ORDER BY position;
