//! A read-only connection on which questions and SQL run.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use rusqlite::Connection;

use super::guard::ReadOnlyGuard;
use super::question::Question;
use super::statement::{bind, run};
use super::virtual_tables::Computed;
use super::{condition, errors, functions, instances};
use crate::analysis::Settings;
use crate::analysis::folded;
use crate::analysis::groups::By;
use crate::answer::{Answer, Cell, Heading, Row};
use crate::campaign::run::RunKey;
use crate::store::database::Database;
use crate::store::{run_key, select};
use crate::wording::unknown;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub instance: Option<String>,
    pub config: Option<String>,
    pub condition: Option<String>,
    pub by: By,
    pub inclusive: bool,
    pub categories: Option<PathBuf>,
    /// 0 is no limit.
    pub limit: usize,
    pub parameters: BTreeMap<String, Cell>,
}

/// Takes an answer's rows as they come.
pub type Sink<'s> =
    &'s mut dyn FnMut(&[Heading], &mut dyn Iterator<Item = Result<Row>>) -> Result<()>;

pub struct Session {
    connection: Connection,
    guard: ReadOnlyGuard,
    computed: Computed,
}

impl Session {
    pub fn open(database: &Database) -> Result<Self> {
        let mut connection = database.open_for_reading()?;
        functions::register(&connection)?;
        Ok(Self {
            computed: Computed::register(&connection, database)?,
            guard: ReadOnlyGuard::install(&mut connection)?,
            connection,
        })
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Lets SQL read another SQLite file as `name.table`.
    pub fn attach(&self, name: &str, path: &Path) -> Result<()> {
        let failure = |cause: String| {
            anyhow!(
                "cannot attach {}: {cause}\n  fix: name an SQLite file; a CSV table goes to `hotspotdb features`",
                path.display()
            )
        };
        let file = path.canonicalize().map_err(|error| failure(error.to_string()))?;
        self.connection
            .execute("ATTACH ? AS ?", [&*file.to_string_lossy(), name])
            .map(drop)
            .map_err(|error| failure(error.to_string()))
    }

    /// Gives the rows to `sink`, and returns the notes.
    pub fn ask(
        &self,
        question: &Question,
        options: &Options,
        sink: Sink<'_>,
    ) -> Result<Vec<String>> {
        self.with_selection(options, |notes| {
            instances::provide(&self.connection, &self.guard, &question.text)?;
            self.guard.read_only(&self.connection, || {
                let mut statement = self.connection.prepare(&question.text).map_err(|error| errors::explain(error, &self.names()))?;
                if !statement.readonly() || statement.column_count() == 0 {
                    bail!(errors::READ_ONLY);
                }
                bind(&mut statement, question, options)?;
                run(&mut statement, question, options, notes, sink)
            })?;
            if (options.config.is_some() || options.condition.is_some()) && !self.computed.was_used() {
                notes.push("--config and --where had no effect: they act through tables such as `selected_runs`, and this SQL reads none".into());
            }
            Ok(())
        })
    }

    pub fn collect(&self, question: &Question, options: &Options) -> Result<Answer> {
        let mut answer = Answer::default();
        answer.notes = self.ask(question, options, &mut |headings, rows| {
            (answer.headings, answer.rows) = (headings.to_vec(), rows.collect::<Result<_>>()?);
            Ok(())
        })?;
        Ok(answer)
    }

    pub fn collect_sql(&self, sql: &str) -> Result<Answer> {
        self.collect(&Question::parse("SQL", sql)?, &Options::default())
    }

    /// See [`folded::merge`].
    pub fn folded_stacks(
        &self,
        options: &Options,
        least_share: f64,
        emit: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Vec<String>> {
        self.with_selection(options, |_| {
            self.computed.with_analysis(|analysis| folded::merge(analysis, least_share, emit))
        })
    }

    /// The runs that `options` select, which may be none.
    pub fn selected_runs(&self, options: &Options) -> Result<Vec<RunKey>> {
        let _snapshot = self.snapshot()?;
        let ids = condition::select_runs(&self.connection, &self.guard, options, &mut Vec::new())?;
        let sql = "SELECT instance, config, repeat, id FROM _run ORDER BY 1, 2, 3";
        let runs = select(&self.connection, sql, [], |row| Ok((run_key(row, 0)?, row.get(3)?)))?;
        Ok(runs
            .into_iter()
            .filter(|(_, id)| ids.as_ref().is_none_or(|ids| ids.contains(id)))
            .map(|(run, _)| run)
            .collect())
    }

    /// Keeps writers out until the result is dropped, so that several answers describe one state.
    pub fn snapshot(&self) -> Result<Option<rusqlite::Transaction<'_>>> {
        let snapshot = self
            .connection
            .is_autocommit()
            .then(|| self.connection.unchecked_transaction())
            .transpose()?;
        // A transaction takes its lock only with its first read.
        self.connection.query_row("SELECT count(*) FROM _identity", [], |_| Ok(()))?;
        Ok(snapshot)
    }

    fn with_selection(
        &self,
        options: &Options,
        work: impl FnOnce(&mut Vec<String>) -> Result<()>,
    ) -> Result<Vec<String>> {
        let _snapshot = self.snapshot()?;
        let mut notes = Vec::new();
        let run_ids = condition::select_runs(&self.connection, &self.guard, options, &mut notes)?;
        if run_ids.as_ref().is_some_and(HashSet::is_empty) {
            let configs: Vec<String> = select(
                &self.connection,
                "SELECT DISTINCT config FROM runs ORDER BY 1",
                [],
                |row| row.get(0),
            )?;
            match options.config.as_ref().filter(|config| !configs.contains(config)) {
                Some(config) => bail!(unknown("config", config, &configs)),
                None => bail!(
                    "no run meets the condition\n  fix: see the values in `runs`, `tags` and `features`, as with `hotspotdb query 'SELECT * FROM instances'`"
                ),
            }
        }
        self.computed.start(Settings {
            run_ids,
            by: options.by,
            inclusive: options.inclusive,
            categories: options.categories.clone(),
        });
        let outcome = work(&mut notes);
        let analysis_notes = self.computed.finish();
        outcome.map(|()| [analysis_notes, notes].concat())
    }

    /// The names of the features and tags, which SQL may use as columns.
    pub fn names(&self) -> Vec<String> {
        select(
            &self.connection,
            "SELECT name FROM features UNION SELECT name FROM tags",
            [],
            |row| row.get(0),
        )
        .unwrap_or_default()
    }
}
