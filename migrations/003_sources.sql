-- Format 3 records which file a report came from and which of its names the user gave. It holds no
-- secrets: after this script, src/store/cleaning.rs masks those that earlier formats stored.

-- The file's inode, size and times of modification and birth. A rename keeps them, and a rewrite does not.
ALTER TABLE _report ADD COLUMN file_id TEXT;
CREATE INDEX _report_by_file ON _report (file_id);

-- JSON: the instance, config, repeat and part, as far as a pattern or a flag gave them. Both columns
-- are NULL for a report that an earlier format stored.
ALTER TABLE _report ADD COLUMN given_names TEXT;
