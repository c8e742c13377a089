//! A read-only connection on which questions and SQL run.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use rusqlite::Connection;

use super::condition::Selection;
use super::guard::ReadOnlyGuard;
use super::question::Question;
use super::statement::{Sink, bind, run};
use super::tables::COMPUTED_TABLES;
use super::tokens::Tokens;
use super::virtual_tables::ComputedTables;
use super::{By, Options, condition, errors, functions, metric_values, views, wide_tables};
use crate::analysis::file_notes::file_notes;
use crate::analysis::{Analysis, Settings};
use crate::answer::Answer;
use crate::campaign::run::RunKey;
use crate::store::database::Database;
use crate::store::{Readable, Snapshot, run_key, select};

pub struct Session {
    pub(super) connection: Connection,
    guard: ReadOnlyGuard,
    computed: ComputedTables,
    source: Readable,
}

/// Keeps writers out, and undoes the temporary tables and views made meanwhile when it is dropped.
pub struct ReadLock<'s> {
    connection: &'s Connection,
}

impl Drop for ReadLock<'_> {
    fn drop(&mut self) {
        // This fails only if an error has already ended the transaction.
        drop(self.connection.execute_batch("ROLLBACK TO reading; RELEASE reading"));
    }
}

impl Session {
    pub fn open(database: &Database) -> Result<Self> {
        let (source, mut connection) = Readable::open(database)?;
        // GROUP BY and ORDER BY then sort on other cores while rows are still being read.
        connection.pragma_update(None, "threads", 2)?;
        functions::register(&connection)?;
        condition::register(&connection)?;
        metric_values::register(&connection)?;
        let computed = ComputedTables::register(&connection, &source.database)?;
        refuse_hidden_tables(&connection, database)?;
        Ok(Self { computed, guard: ReadOnlyGuard::install(&mut connection)?, connection, source })
    }

    /// Whether it reads a copy that `database` has since left behind.
    pub fn is_outdated(&self, database: &Database) -> bool {
        self.source.is_outdated(database)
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

    /// Until it is dropped, all answers describe one state of the database. Locks may nest.
    pub fn lock(&self) -> Result<ReadLock<'_>> {
        self.connection.execute_batch("SAVEPOINT reading")?;
        let lock = ReadLock { connection: &self.connection };
        // This first read takes the lock. A newer release may have migrated the file since the last.
        self.source.database.format(&self.connection)?;
        Ok(lock)
    }

    /// Gives the rows to `sink`, and returns the notes.
    pub fn ask(
        &self,
        question: &Question,
        options: &Options,
        sink: Sink<'_>,
    ) -> Result<Vec<String>> {
        let (_lock, mut notes) = (self.lock()?, Vec::new());
        let settings = self.settings(options, &mut notes)?;
        let narrowed_to = settings.run_ids.as_ref().filter(|_| question.is_plain_sql());
        let is_narrowed = narrowed_to.is_some();
        let tokens = Tokens::of(&question.text);
        views::stand_in(&self.connection, &tokens, narrowed_to)?;
        let selected = settings.run_ids.clone();
        self.computed.start(settings);
        let outcome = wide_tables::prepare(
            &self.connection,
            &self.guard,
            &question.text,
            is_narrowed,
            |prepared| {
                let mut statement =
                    prepared.map_err(|error| errors::explain(error, &self.names()))?;
                if !statement.readonly() || statement.column_count() == 0 {
                    bail!(errors::READ_ONLY);
                }
                bind(&mut statement, question, options)?;
                run(
                    &mut statement,
                    question,
                    options,
                    &mut notes,
                    || self.computed.conclusion(),
                    sink,
                )
            },
        );
        let analysis = self.computed.finish();
        let ((), of_tables) = outcome?;
        notes.extend(of_tables.iter().map(ToString::to_string));
        match analysis {
            Some(analysis) => notes = [analysis.into_notes()?, notes].concat(),
            None => {
                if question.is_plain_sql() && views::may_read_numbers(&tokens) {
                    let is_selected = |id| selected.as_ref().is_none_or(|ids| ids.contains(&id));
                    notes.extend(file_notes(&Snapshot::open(&self.source.database)?, is_selected)?);
                }
                if options.selects_runs() && !is_narrowed {
                    notes.push("--config and --where had no effect: under a header they act through tables such as `selected_runs`, and this SQL reads none".into());
                }
                if options.by != By::Function || options.inclusive {
                    notes.push("--by and --inclusive had no effect: they act through tables such as `instance_shares`, and this SQL reads none".into());
                }
            }
        }
        Ok(notes)
    }

    pub fn collect(&self, question: &Question, options: &Options) -> Result<Answer> {
        let mut answer = Answer::default();
        answer.notes = self.ask(question, options, &mut |lead, headings, rows| {
            answer.lead = lead;
            (answer.headings, answer.rows) = (headings.to_vec(), rows.collect::<Result<_>>()?);
            Ok(())
        })?;
        Ok(answer)
    }

    /// An analysis of the selected runs, for work that needs no SQL. `open` makes its snapshot.
    pub fn analysis(
        &self,
        options: &Options,
        open: fn(&Database) -> Result<Snapshot>,
    ) -> Result<Analysis> {
        let (_lock, mut notes) = (self.lock()?, Vec::new());
        let settings = self.settings(options, &mut notes)?;
        let analysis = Analysis::new(open(&self.source.database)?, &settings)?;
        notes.into_iter().for_each(|note| analysis.note(note));
        Ok(analysis)
    }

    /// The runs that `options` select, which may be none.
    pub fn selected_runs(&self, options: &Options) -> Result<(Vec<RunKey>, Selection)> {
        let _lock = self.lock()?;
        let selection = condition::select_runs(&self.connection, &self.guard, options)?;
        let sql = "SELECT instance, config, repeat, run_id FROM runs ORDER BY 1, 2, 3";
        let mut runs =
            select(&self.connection, sql, [], |row| Ok((run_key(row, 0)?, row.get(3)?)))?;
        runs.retain(|(_, id)| selection.run_ids.as_ref().is_none_or(|ids| ids.contains(id)));
        Ok((runs.into_iter().map(|(run, _)| run).collect(), selection))
    }

    fn settings(&self, options: &Options, notes: &mut Vec<String>) -> Result<Settings> {
        let selection = condition::select_runs(&self.connection, &self.guard, options)?;
        notes.extend(selection.all_notes());
        if selection.run_ids.as_ref().is_some_and(HashSet::is_empty) {
            if let Some(config) = &options.config {
                condition::configs(&self.connection, config)?.map_err(|error| anyhow!(error))?;
            }
            bail!(
                "no run meets the condition{}\n  fix: see the values in `runs`, `tags` and `features`, as with `hotspotdb query 'SELECT * FROM campaign'`",
                selection.causes()
            );
        }
        let Options { by, inclusive, categories, .. } = options.clone();
        Ok(Settings { run_ids: selection.run_ids, by, inclusive, categories })
    }

    /// The names of the features and tags, which SQL may use as columns.
    pub fn names(&self) -> Vec<String> {
        let sql = "SELECT name FROM features UNION SELECT name FROM tags";
        select(&self.connection, sql, [], |row| row.get(0)).unwrap_or_default()
    }
}

/// A stored table or view would be read in the place of a computed one of its name.
fn refuse_hidden_tables(connection: &Connection, database: &Database) -> Result<()> {
    let sql = "SELECT type, name FROM main.sqlite_schema WHERE type IN ('table', 'view')";
    for (kind, name) in select(connection, sql, [], |row| <(String, String)>::try_from(row))? {
        let mut computed =
            COMPUTED_TABLES.iter().map(|table| table.name).chain([metric_values::TABLE]);
        if computed.any(|computed| computed.eq_ignore_ascii_case(&name)) {
            bail!(
                "{} was changed by another program, so its answers cannot be trusted\n  cause: the {kind} `{name}` was added, and hides a table that questions read\n  fix: give it another name, or drop it",
                database.path.display()
            );
        }
    }
    Ok(())
}
