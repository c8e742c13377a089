//! The canned questions as tables, such as `function('propagate')`.
//!
//! A table's rows are the answer of its question, which runs as a statement of its own.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow, bail};
use foldhash::HashMap;
use itertools::{Itertools, chain};

use super::catalogue;
use super::options::Options;
use super::question::{Kind, Parameter, Question};
use super::tables::cache::MAX_CELLS;
use super::tables::index::IndexedRows;
use super::tables::table::Declaration;
use crate::analysis::notes::Note;
use crate::analysis::source::groups::By;
use crate::answer::{Answer, Cell, Row, Type};
use crate::wording::unknown_among;

/// The flags that questions share.
pub const COMMON_FLAGS: [&str; 4] = ["--config", "--where", "--by", "--inclusive"];

pub struct QuestionTable {
    name: String,
    question: &'static Question,
    /// The required ones first.
    parameters: Vec<&'static Parameter>,
    /// The names of the parameters, and then the common flags.
    arguments: Vec<&'static str>,
    columns: Vec<(&'static str, Type)>,
}

/// A question that makes a grid has no table, since its columns depend on the data.
pub fn all() -> &'static [QuestionTable] {
    static ALL: LazyLock<Vec<QuestionTable>> = LazyLock::new(|| {
        let questions = catalogue::all().iter().map(|(_, question)| question);
        questions.filter(|question| question.pivot.is_none()).map(QuestionTable::new).collect()
    });
    &ALL
}

/// The tables whose questions have `--by name` as their default.
pub fn grouped_by_name() -> impl Iterator<Item = &'static str> {
    let is_by_name = |table: &&QuestionTable| {
        table.question.defaults.get("by").is_some_and(|by| by == By::Name.name())
    };
    all().iter().filter(is_by_name).map(|table| table.name.as_str())
}

fn is_required(question: &Question, parameter: &Parameter) -> bool {
    !parameter.is_optional && !question.defaults.contains_key(&parameter.name)
}

/// SQL's TRUE and FALSE are 1 and 0.
fn is_on(flag: &str, value: &Cell) -> Result<bool> {
    match (value.number(), &*value.to_string().to_lowercase()) {
        (Some(number), _) => Ok(number != 0.0),
        (_, "1" | "true" | "yes" | "on") => Ok(true),
        (_, "0" | "false" | "no" | "off") => Ok(false),
        _ => bail!("the switch `{flag}` is `{value}`\n  fix: write TRUE or FALSE"),
    }
}

impl QuestionTable {
    fn new(question: &'static Question) -> Self {
        let parameters = question.parameters.iter();
        let parameters =
            parameters.sorted_by_key(|parameter| !is_required(question, parameter)).collect_vec();
        let names = parameters.iter().map(|parameter| parameter.name.as_str());
        let headings = question.columns.iter().map(|column| &column.heading);
        Self {
            name: question.name.replace('-', "_"),
            question,
            arguments: chain(names, COMMON_FLAGS).collect(),
            parameters,
            columns: headings.map(|heading| (heading.name.as_str(), heading.kind)).collect(),
        }
    }

    pub fn declaration(&'static self) -> Declaration {
        Declaration {
            name: &self.name,
            arguments: &self.arguments,
            about: self.question.summary.as_deref().unwrap_or_default(),
            columns: &self.columns,
            is_paged: false,
            key_columns: None,
        }
    }

    /// What the question's flags would give. `statement` has those of the statement around the table.
    fn options(&self, arguments: &[Cell], statement: &Options) -> Result<Options> {
        let (Self { name: table, question, .. }, mut options) = (self, statement.clone());
        let (values, flags) = arguments.split_at(self.parameters.len());
        (options.limit, options.parameters) = Default::default();
        for (parameter @ Parameter { name, kind, .. }, value) in self.parameters.iter().zip(values)
        {
            let text = match (kind, value) {
                (_, Cell::Null) => question.defaults.get(name).cloned(),
                (Kind::Switch, _) => is_on(name, value)?.then(String::new),
                _ => Some(value.to_string()),
            };
            let Some(text) = text else {
                if is_required(question, parameter) {
                    let signature = self.usage();
                    bail!(
                        "{table} needs its argument `{name}`, which is missing or NULL\n  fix: write {signature}; if it comes from another table, leave out the rows where it is NULL"
                    );
                }
                continue;
            };
            let invalid = |error| anyhow!("the argument `{name}` of {table} is `{text}`: {error}");
            options.parameters.insert(name.clone(), kind.parse(&text).map_err(invalid)?);
        }
        let text = |flag: usize| (flags[flag] != Cell::Null).then(|| flags[flag].to_string());
        let [config, condition, by, inclusive] = [0, 1, 2, 3].map(text);
        if config.is_some() && options.config.is_some() {
            bail!("both the statement and {table} have a --config\n  fix: give only one of them");
        }
        options.config = config.or(options.config);
        options.condition = match (options.condition, condition) {
            (Some(first), Some(second)) => Some(format!("({first}\n) AND ({second}\n)")),
            (first, second) => first.or(second),
        };
        if by.is_some() && !question.takes_by || inclusive.is_some() && !question.takes_inclusive {
            bail!("{table} does not take {}", if by.is_some() { "--by" } else { "--inclusive" });
        }
        let grouping = by.or(statement.has_by().then(|| statement.by.name().to_owned()));
        let grouping =
            grouping.filter(|_| question.takes_by).or(question.defaults.get("by").cloned());
        let named = |name: String| {
            let known = By::NAMED.map(|(known, _)| known);
            name.parse::<By>().map_err(|_| anyhow!(unknown_among("grouping", &name, &known)))
        };
        let by = grouping.map(named).transpose()?;
        (options.by, options.keeps_variants) = (by.unwrap_or_default(), by == Some(By::Function));
        let inclusive = inclusive.map(|_| is_on("inclusive", &flags[3])).transpose()?;
        options.inclusive = question.takes_inclusive && inclusive.unwrap_or(statement.inclusive);
        Ok(options)
    }

    /// With its required arguments, as in `compare('BASE', 'NEW')`.
    fn usage(&self) -> String {
        let required =
            self.parameters.iter().filter(|parameter| is_required(self.question, parameter));
        let names = required.map(|parameter| format!("'{}'", parameter.name.to_uppercase()));
        format!("{}({})", self.name, names.format(", "))
    }

    /// Such as `compare(old, new)`.
    fn call_text(&self, arguments: &[Cell]) -> String {
        let given = arguments.iter().filter(|value| **value != Cell::Null).join(", ");
        if given.is_empty() { self.name.clone() } else { format!("{}({given})", self.name) }
    }
}

/// Runs a question, and gives its answer with the notes apart.
pub type Ask = Box<dyn FnMut(&Question, &Options) -> Result<(Answer, Vec<Note>)> + Send>;

/// The questions that one statement has asked.
pub struct Answers {
    ask: Ask,
    options: Options,
    rows: HashMap<(&'static str, Vec<Cell>), Arc<IndexedRows>>,
    cells: usize,
    /// `None` until a question is asked.
    pub notes: Option<Vec<Note>>,
}

impl Answers {
    pub fn new(options: &Options, ask: Ask) -> Self {
        Self { ask, options: options.clone(), rows: HashMap::default(), cells: 0, notes: None }
    }

    pub fn rows(
        &mut self,
        table: &'static QuestionTable,
        arguments: &[Cell],
    ) -> Result<Arc<IndexedRows>> {
        let key = (table.name.as_str(), arguments.to_vec());
        if let Some(rows) = self.rows.get(&key) {
            return Ok(Arc::clone(rows));
        }
        let options = table.options(arguments, &self.options)?;
        let (answer, of_question) = (self.ask)(table.question, &options)?;
        let notes = self.notes.get_or_insert_default();
        // The rows alone may not show why there is no verdict, or that an answer changed.
        notes.extend(answer.lead.as_ref().map(|conclusion| Note::ConclusionOfTable {
            table: table.call_text(arguments),
            conclusion: conclusion.clone(),
        }));
        notes.extend(
            of_question.into_iter().filter(|note| !matches!(note, Note::HottestLines { .. })),
        );
        let lacks_by = self.options.has_by() && !table.question.takes_by;
        if lacks_by || self.options.inclusive && !table.question.takes_inclusive {
            notes.push(Note::FlagNotTaken { table: table.name.clone(), is_by: lacks_by });
        }
        // A column that the arguments do not call for is NULL.
        let row = |row: &Row| -> Row {
            table.columns.iter().map(|(name, _)| answer.cell(row, name).clone()).collect()
        };
        let rows = IndexedRows::new(answer.rows.iter().map(row).collect());
        if self.cells > MAX_CELLS {
            (self.rows, self.cells) = Default::default();
        }
        self.cells += 1 + rows.rows.len() * table.columns.len();
        self.rows.insert(key, Arc::clone(&rows));
        Ok(rows)
    }
}
