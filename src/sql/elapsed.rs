//! The elapsed time of a run in `campaign` and `--where`, as the questions take it.

use anyhow::Result;
use rusqlite::Connection;

/// SQL for it on the run `r`. If no report gives any, a tag or an extraction of that name stands in.
pub fn of_run(connection: &Connection) -> Result<String> {
    if connection.prepare("SELECT 1 FROM runs WHERE elapsed_time IS NOT NULL")?.exists([])? {
        return Ok("r.elapsed_time".into());
    }
    let [tag, metric] = [("tags", "name"), ("run_metrics", "metric")].map(|(view, name)| {
        format!(
            "(SELECT value FROM {view} WHERE run_id = r.run_id AND typeof(value) <> 'text'
              AND (lower({name}) = 'elapsed' OR {name} LIKE 'elapsed_time'))"
        )
    });
    Ok(format!("coalesce({tag}, {metric})"))
}
