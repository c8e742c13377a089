//! A read-only connection on which questions and SQL run.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use rusqlite::{Connection, Statement};

use super::guard::ReadOnlyGuard;
use super::options::Options;
use super::question::Question;
use super::question_tables::{self, Answers, Ask};
use super::scope::Scope;
use super::statement::{Sink, bind, run};
use super::tables::COMPUTED_TABLES;
use super::tokens::Tokens;
use super::virtual_tables::ComputedTables;
use super::{
    condition, errors, functions, metric_expression, metric_values, naming, outline, unknown_names,
    views, wide_tables,
};
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::{Selection, files};
use crate::analysis::source::groups::By;
use crate::answer::Answer;
use crate::campaign::run::RunKey;
use crate::explain::notes::shown;
use crate::store::database::Database;
use crate::store::{Readable, Snapshot, run_key, select};

pub struct Session {
    pub(super) connection: Connection,
    guard: ReadOnlyGuard,
    computed: ComputedTables,
    /// That of the last statement, until the outermost lock ends.
    last_scope: RefCell<Option<Scope>>,
    source: Readable,
}

/// Keeps writers out, and undoes the temporary tables and views made meanwhile when it is dropped.
pub struct ReadLock<'s> {
    session: &'s Session,
}

impl Drop for ReadLock<'_> {
    fn drop(&mut self) {
        // This fails only if an error has already ended the transaction.
        drop(self.session.connection.execute_batch("ROLLBACK TO reading; RELEASE reading"));
        if self.session.connection.is_autocommit() {
            self.session.last_scope.take();
        }
    }
}

impl Session {
    pub fn open(database: &Database) -> Result<Self> {
        let (source, mut connection) = Readable::open(database)?;
        // GROUP BY and ORDER BY then sort on other cores while rows are still being read.
        connection.pragma_update(None, "threads", 4)?;
        functions::register(&connection)?;
        condition::register(&connection)?;
        metric_values::register(&connection)?;
        let computed = ComputedTables::register(&connection, &source.database)?;
        refuse_hidden_tables(&connection, database)?;
        let guard = ReadOnlyGuard::install(&mut connection)?;
        Ok(Self { computed, guard, connection, source, last_scope: RefCell::default() })
    }

    /// Whether it reads a copy that `database` has since left behind.
    pub fn is_outdated(&self, database: &Database) -> bool {
        self.source.is_outdated(database)
    }

    /// The file that the session reads, which may be a migrated copy.
    pub fn database(&self) -> &Database {
        &self.source.database
    }

    /// Of the file that the session reads, so that an old database is migrated only once.
    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::open(&self.source.database)
    }

    /// Lets SQL read another SQLite file as `name.table`.
    pub fn attach(&self, name: &str, path: &Path) -> Result<()> {
        let attach = || {
            let file = path.canonicalize()?;
            let file = file.as_os_str().as_encoded_bytes();
            anyhow::Ok(self.connection.execute("ATTACH CAST(? AS TEXT) AS ?", (file, name))?)
        };
        let fix = "name an SQLite file; a CSV table goes to `hotspotdb features`";
        let failure = |cause| anyhow!("cannot attach {}: {cause}\n  fix: {fix}", path.display());
        attach().map(drop).map_err(failure)
    }

    /// Until it is dropped, all answers describe one state of the database. Locks may nest.
    pub fn lock(&self) -> Result<ReadLock<'_>> {
        self.connection.execute_batch("SAVEPOINT reading")?;
        let lock = ReadLock { session: self };
        // This first read takes the lock. A newer release may have migrated the file since the last.
        self.source.database.format(&self.connection)?;
        Ok(lock)
    }

    /// Gives the rows to `sink`, and returns the notes.
    pub fn ask(&self, question: &Question, options: &Options, sink: Sink<'_>) -> Result<Vec<Note>> {
        let (_lock, tokens) = (self.lock()?, Tokens::of(&question.text));
        let mut scope = self.scope(options)?;
        let common = naming::common_names(&question.text, &tokens, &mut scope, self.database())?;
        let with_common_by = common.as_ref().map(|common| options.with_by(common.by()));
        let is_grouped = options.by != By::Function || options.inclusive;
        let options = with_common_by.as_ref().unwrap_or(options);
        let scope = scope.grouped_as(options);
        let mut notes = scope.notes.clone();
        let narrowed_to = scope.run_ids.as_ref().filter(|_| views::may_read_any(&tokens));
        let is_narrowed = narrowed_to.is_some();
        views::stand_in(&self.connection, &tokens, narrowed_to)?;
        self.computed.start(scope, Answers::new(options, self.asker()));
        let execute = |prepared: rusqlite::Result<Statement<'_>>| {
            let mut statement = prepared
                .map_err(|error| unknown_names::explain(&self.connection, &question.text, error))?;
            if !statement.readonly() || statement.column_count() == 0 {
                bail!(errors::READ_ONLY);
            }
            bind(&mut statement, question, options)?;
            let conclude = |of_question| self.computed.conclusion(of_question);
            run(&mut statement, question, options, &mut notes, conclude, sink)
        };
        let Self { connection, guard, .. } = self;
        let outcome = wide_tables::prepare(connection, guard, &question.text, is_narrowed, execute);
        let mut state = self.computed.finish();
        let (analysis_notes, question_notes) = (state.take_notes(), state.take_question_notes());
        let mut last_scope = self.last_scope.borrow_mut();
        let (scope, database) = (last_scope.insert(state.scope), &self.source.database);
        let refusal = state.refusal.map(|refusal| {
            refusal.with_left_out(analysis_notes.iter().flat_map(Notes::so_far).collect())
        });
        let (shown_names, of_tables) =
            outcome.map_err(|error| refusal.map_or(error, Into::into))?;
        notes.extend(of_tables);
        let mut first = outline::notes_on_statistics(connection, &question.text, &tokens)?;
        first.extend(self.hidden_questions(&question.text, &tokens));
        let reads_only_views = analysis_notes.is_none() && question_notes.is_none();
        first.extend(question_notes.into_iter().flatten());
        common.into_iter().for_each(|common| common.explain_in(&mut first));
        if let Some(mut analysis_notes) = analysis_notes {
            analysis_notes.extend(scope.file_notes(database)?);
            let asked = options.parameters.get("function").map(ToString::to_string);
            analysis_notes.keep_functions(|name| {
                shown_names.contains(name) || asked.as_deref() == Some(name)
            });
            first.extend(shown(analysis_notes));
        }
        notes.splice(..0, first);
        if !reads_only_views {
            return Ok(notes.into_iter().unique_by(Note::to_string).collect());
        }
        if views::may_read_numbers(&tokens) {
            let is_selected = |id| scope.run_ids.as_ref().is_none_or(|ids| ids.contains(&id));
            notes.extend(files::problem_notes(&Snapshot::open(database)?, is_selected)?);
        }
        notes.extend((options.selects_runs() && !is_narrowed).then_some(Note::SelectionUnused));
        notes.extend(is_grouped.then_some(Note::GroupingUnused));
        Ok(notes)
    }

    /// Asks the questions that a statement reads as tables. They get a session of their own, so that
    /// nothing in the statement can change their numbers.
    fn asker(&self) -> Ask {
        let (database, mut opened) = (self.source.database.clone(), None);
        Box::new(move |question, options| {
            let session = match &mut opened {
                Some(session) => session,
                unopened => {
                    let session = Self::open(&database)?;
                    // This lock ends with the session. Until then its questions share one selection.
                    session.connection.execute_batch("BEGIN")?;
                    unopened.insert(session)
                }
            };
            session.answer(question, options)
        })
    }

    /// The notes on tables and views that others added, and that `sql` reads in a question's place.
    fn hidden_questions(&self, sql: &str, tokens: &Tokens) -> Vec<Note> {
        let names = question_tables::all().iter().map(|table| table.declaration().name);
        let is_stored = |name: &&str| {
            let sql = "SELECT 1 FROM main.sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE";
            select(&self.connection, sql, [name], |_| Ok(())).is_ok_and(|found| !found.is_empty())
        };
        let stored = names.filter(|name| tokens.has_table(name)).filter(is_stored);
        let is_read =
            |name: &&str| outline::of(sql).unqualified_tables.iter().any(|table| table == name);
        stored.filter(is_read).map(Note::QuestionHidden).collect()
    }

    /// With its notes still typed.
    pub fn answer(&self, question: &Question, options: &Options) -> Result<(Answer, Vec<Note>)> {
        let mut answer = Answer::default();
        let notes = self.ask(question, options, &mut |lead, headings, rows| {
            answer.lead = lead;
            (answer.headings, answer.rows) = (headings.to_vec(), rows.collect::<Result<_>>()?);
            Ok(())
        })?;
        Ok((answer, notes))
    }

    pub fn collect(&self, question: &Question, options: &Options) -> Result<Answer> {
        let (mut answer, notes) = self.answer(question, options)?;
        for note in notes {
            match note {
                Note::Cut { .. } => answer.is_cut = true,
                note => answer.notes.push(note.to_string()),
            }
        }
        Ok(answer)
    }

    /// The selection, for an analysis that needs no SQL. `open` makes its snapshot.
    pub fn select(
        &self,
        options: &Options,
        open: fn(&Database) -> Result<Snapshot>,
    ) -> Result<Noted<Selection>> {
        let (_lock, mut notes) = (self.lock()?, Notes::default());
        let scope = self.scope(options)?;
        let snapshot = open(&self.source.database)?;
        let selection = Selection::new(
            snapshot,
            scope.run_ids.as_ref(),
            &options.grouping(),
            metric_expression::parse,
        )?;
        notes.extend(scope.notes);
        Ok(notes.with(selection))
    }

    /// The runs that `options` select, which may be none.
    pub fn selected_runs(&self, options: &Options) -> Result<(Vec<RunKey>, condition::Selection)> {
        let _lock = self.lock()?;
        let selection = self.select_runs(options)?;
        let sql = "SELECT instance, config, repeat, run_id FROM runs ORDER BY 1, 2, 3";
        let mut runs =
            select(&self.connection, sql, [], |row| Ok((run_key(row, 0)?, row.get(3)?)))?;
        runs.retain(|(_, id)| selection.run_ids.as_ref().is_none_or(|ids| ids.contains(id)));
        Ok((runs.into_iter().map(|(run, _)| run).collect(), selection))
    }

    /// A condition may read questions as tables, which then answer for all runs.
    fn select_runs(&self, options: &Options) -> Result<condition::Selection> {
        let mut scope = Scope::default();
        let sql = format!("SELECT 1 WHERE (\n{}\n)", options.condition.as_deref().unwrap_or("1"));
        let common = naming::common_names(&sql, &Tokens::of(&sql), &mut scope, self.database())?;
        let of_tables = common
            .as_ref()
            .map(|common| Options::default().with_by(common.by()))
            .unwrap_or_default();
        self.computed.start(scope.grouped_as(&of_tables), Answers::new(&of_tables, self.asker()));
        let selection = condition::select_runs(&self.connection, &self.guard, options);
        let mut notes = self.computed.finish().take_question_notes().unwrap_or_default();
        common.into_iter().for_each(|common| common.explain_in(&mut notes));
        selection.map(|mut selection| {
            selection.doubts.extend(notes);
            selection
        })
    }

    fn scope(&self, options: &Options) -> Result<Scope> {
        if let Some(last) = self.last_scope.take().filter(|last| last.is_for(options)) {
            return Ok(last);
        }
        let selection = self.select_runs(options)?;
        if let Some(refusal) = selection.no_config {
            bail!(refusal);
        } else if selection.run_ids.as_ref().is_some_and(HashSet::is_empty) {
            bail!(
                "no run meets the condition{}\n  fix: see the values in `runs`, `tags` and `features`, as with `hotspotdb query 'SELECT * FROM campaign'`",
                selection.causes()
            );
        }
        let notes = selection.all_notes().collect();
        Ok(Scope::new(options, selection.run_ids, notes))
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
        let computed = COMPUTED_TABLES.iter().map(|table| table.declaration().name);
        if computed.chain([metric_values::TABLE]).any(|table| table.eq_ignore_ascii_case(&name)) {
            bail!(
                "{} was changed by another program, so its answers cannot be trusted\n  cause: the {kind} `{name}` was added, and hides a table that questions read\n  fix: give it another name, or drop it",
                database.path.display()
            );
        }
    }
    Ok(())
}
