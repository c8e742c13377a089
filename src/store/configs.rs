//! The order in which configs were first loaded, which `history` takes for that of the builds.

use anyhow::Result;

use super::snapshot::Snapshot;
use super::sql_values::Json;
use super::writer::Store;

pub struct LoadedConfig {
    pub name: String,
    /// It came with others in one command, so only its name gave it its place.
    pub is_placed_by_name: bool,
}

impl Store {
    /// Places those of `configs` that are new after all others.
    pub fn add_configs(&mut self, configs: &[LoadedConfig]) -> Result<()> {
        let names = Json(configs.iter().map(|config| &config.name).collect::<Vec<_>>());
        let any_new = "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT name FROM _config)";
        if self.db.exists(any_new, [names])? {
            self.begin()?;
            let insert = "INSERT OR IGNORE INTO _config (name, is_placed_by_name)";
            let unplaced = "SELECT config, false FROM _run GROUP BY config ORDER BY min(id)";
            self.db.execute(&format!("{insert} {unplaced}"), [])?;
            for LoadedConfig { name, is_placed_by_name } in configs {
                self.db.execute(&format!("{insert} VALUES (?, ?)"), (name, is_placed_by_name))?;
            }
        }
        Ok(())
    }
}

impl Snapshot {
    /// Those that have runs, in order.
    pub fn configs(&self) -> Result<Vec<LoadedConfig>> {
        let sql = "SELECT config, ifnull(is_placed_by_name, false)
                   FROM _run AS r LEFT JOIN _config AS c ON c.name = r.config
                   GROUP BY config ORDER BY position NULLS LAST, min(r.id)";
        self.db.select(sql, [], |row| {
            Ok(LoadedConfig { name: row.get(0)?, is_placed_by_name: row.get(1)? })
        })
    }
}
