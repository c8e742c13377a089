//! A question: SQL under a header that declares its help, parameters and columns.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};

use crate::answer::{Cell, Heading, Style, Type};
use crate::wording::unknown;

/// Flags that every question has, and those of `query` itself, so that no parameter may.
const RESERVED: [&[&str]; 2] = [
    &["config", "where", "limit", "by", "inclusive", "categories", "show_sql"],
    &[
        "format",
        "from",
        "pattern",
        "param",
        "attach",
        "db",
        "lock_timeout",
        "verbose",
        "help",
        "sql",
    ],
];

#[derive(Debug, Clone, Default)]
pub struct Question {
    pub name: String,
    /// Plain SQL has none.
    pub summary: Option<String>,
    pub help: Vec<String>,
    pub example: Option<String>,
    pub parameters: Vec<Parameter>,
    pub columns: Vec<Column>,
    pub takes_by: bool,
    pub takes_inclusive: bool,
    /// The defaults of its flags, by name.
    pub defaults: BTreeMap<String, String>,
    /// What it means if there are no rows.
    pub empty: Option<String>,
    /// The next step then, if the question has a `lead`.
    pub next_if_empty: Option<String>,
    /// The columns with the ends of a ratio's interval.
    pub interval: Option<[String; 2]>,
    /// The columns that a narrow table may leave out, the least needed first. Those of one list go together.
    pub minor: Vec<Vec<String>>,
    /// The column whose largest values `--limit` keeps, in place of the first rows.
    pub limit_by: Option<String>,
    /// A column that is not shown. Its first value is the conclusion that the answer starts with.
    pub lead: Option<String>,
    pub layouts: Vec<Layout>,
    /// If the rows become a grid: the parameter whose value heads its first column.
    pub pivot: Option<String>,
    pub text: String,
}

/// The columns to show, in order, where a parameter has a certain value. `*` is any value.
#[derive(Debug, Clone)]
pub struct Layout {
    pub parameter: String,
    pub value: String,
    pub columns: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub kind: Kind,
    pub is_optional: bool,
    pub about: String,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Text,
    /// A metric's name, or an expression.
    Measure,
    Number,
    Positive,
    Fraction,
    Integer,
    /// A flag whose value may be left out, and is then empty text.
    Switch,
    Choice(Vec<String>),
}

#[derive(Debug, Clone)]
pub struct Column {
    pub heading: Heading,
    pub about: String,
}

impl Kind {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "text" | "function" | "instance" | "feature" | "config" | "metric" | "tag" => {
                Self::Text
            }
            "measure" => Self::Measure,
            "number" => Self::Number,
            "switch" => Self::Switch,
            "positive" => Self::Positive,
            "fraction" | "share" => Self::Fraction,
            "integer" => Self::Integer,
            choices if choices.contains('/') => {
                Self::Choice(choices.split('/').map(str::to_owned).collect())
            }
            _ => bail!(unknown(
                "parameter type",
                name,
                &["text", "number", "positive", "fraction", "integer", "one/or/other"]
            )),
        })
    }

    pub fn parse(&self, text: &str) -> Result<Cell, String> {
        let number = |is_valid: fn(f64) -> bool, expected: &str| {
            let value =
                text.parse().ok().filter(|value: &f64| value.is_finite() && is_valid(*value));
            value.map(Cell::Real).ok_or_else(|| format!("expected {expected}"))
        };
        match self {
            Self::Text | Self::Measure | Self::Switch => Ok(text.into()),
            Self::Number => number(|_| true, "a number"),
            Self::Positive => number(|value| value > 0.0, "a number above 0"),
            Self::Fraction => number(
                |value| (0.0..=1.0).contains(&value),
                "a fraction from 0 to 1, such as 0.05 for 5%",
            ),
            Self::Integer if let Ok(value @ 1..) = text.parse() => Ok(Cell::Integer(value)),
            Self::Integer => Err("expected a whole number above 0".into()),
            Self::Choice(choices) if choices.iter().any(|choice| choice == text) => Ok(text.into()),
            Self::Choice(choices) => Err(format!("expected one of {}", choices.join(", "))),
        }
    }
}

fn style_named(name: &str) -> Result<Style> {
    let styles = [
        ("text", Style::Text),
        ("path", Style::Path),
        ("code", Style::Code),
        ("plain", Style::Plain),
        ("integer", Style::Number),
        ("number", Style::Number),
        ("share", Style::Share),
        ("percent", Style::Percent),
        ("seconds", Style::Seconds),
        ("count", Style::Count),
    ];
    let style = styles.iter().find(|(known, _)| *known == name);
    style
        .map(|(_, style)| *style)
        .ok_or_else(|| anyhow!(unknown("column type", name, &styles.map(|(known, _)| known))))
}

fn header(text: &str) -> impl Iterator<Item = &str> {
    text.lines().take_while(|line| line.starts_with("--") || line.trim().is_empty())
}

impl Question {
    /// Whether it has no header.
    pub fn is_plain_sql(&self) -> bool {
        self.summary.is_none()
    }

    /// `name` is also where errors say that the text is from.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut question = Self { name: name.to_owned(), text: text.to_owned(), ..Self::default() };
        let fields = header(text).enumerate().filter_map(|(index, line)| {
            Some((index + 1, line.strip_prefix("-- ")?.split_once(':')?))
        });
        let fields: Vec<_> = fields.collect();
        if fields.iter().any(|(_, (key, _))| ["summary", "param", "column"].contains(key)) {
            question.summary = Some(String::new());
            for (line, (key, value)) in fields {
                question.set(key, value.trim()).with_context(|| format!("{name}:{line}"))?;
            }
        }
        Ok(question)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let (declaration, about) = value.split_once('|').unwrap_or((value, ""));
        let (declaration, about) = (declaration.trim(), about.trim());
        let malformed = || anyhow!("expected `-- {key}: NAME TYPE | what it is`");
        match key {
            "summary" => self.summary = Some(value.to_owned()),
            "help" => self.help.push(value.to_owned()),
            "example" => self.example = Some(value.to_owned()),
            "empty" => self.empty = Some(value.to_owned()),
            "next-if-empty" => self.next_if_empty = Some(value.to_owned()),
            "interval" if let Some((low, high)) = value.split_once(',') => {
                self.interval = Some([low, high].map(|name| name.trim().to_owned()));
            }
            "minor" => {
                let names =
                    |group: &str| group.split(" and ").map(|name| name.trim().to_owned()).collect();
                self.minor = value.split(',').map(names).collect();
            }
            "limit-by" => self.limit_by = Some(value.to_owned()),
            "pivot" => self.pivot = Some(value.to_owned()),
            "lead" => self.lead = Some(value.to_owned()),
            "show" if let Some((parameter, value)) = declaration.split_once('=') => {
                let [parameter, value] = [parameter, value].map(|text| text.trim().to_owned());
                let columns = about.split(',').map(|name| name.trim().to_owned()).collect();
                self.layouts.push(Layout { parameter, value, columns });
            }
            "takes" => {
                (self.takes_by, self.takes_inclusive) =
                    (value.contains("by"), value.contains("inclusive"))
            }
            "default" => {
                let (name, text) =
                    value.split_once('=').context("expected `-- default: FLAG = VALUE`")?;
                let text = serde_json::from_str(text).unwrap_or_else(|_| text.trim().to_owned());
                self.defaults.insert(name.trim().to_owned(), text);
            }
            "column" => {
                let (name, style) = declaration.split_once(' ').ok_or_else(malformed)?;
                let mut heading = Heading::new(name, style_named(style.trim())?);
                if style.trim() == "integer" {
                    heading.kind = Type::Integer;
                }
                self.columns.push(Column { heading, about: about.to_owned() });
            }
            "param" => {
                let (declaration, default) = declaration
                    .split_once('=')
                    .map_or((declaration, None), |(left, default)| (left, Some(default.trim())));
                let (name, kind) = declaration.trim().split_once(' ').ok_or_else(malformed)?;
                let (is_optional, name) = (name.ends_with('?'), name.trim_end_matches('?'));
                let is_taken = RESERVED.iter().any(|flags| flags.contains(&name))
                    || self.parameters.iter().any(|known| known.name == name);
                let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
                if is_taken || !is_word || !name.starts_with(char::is_alphabetic) {
                    bail!("`{name}` cannot name a parameter: it is a flag already, or not a word");
                }
                self.defaults.extend(default.map(|default| (name.to_owned(), default.to_owned())));
                let (name, kind) = (name.to_owned(), Kind::named(kind.trim())?);
                self.parameters.push(Parameter { name, kind, is_optional, about: about.into() });
            }
            // Any other comment is the author's own.
            _ => {}
        }
        Ok(())
    }

    /// Its text with `flags` as defaults, so that it gives the same answer when run without them.
    pub fn with_defaults(&self, flags: &[(String, String)]) -> String {
        let header_lines = header(&self.text).count();
        let mut lines: Vec<String> = self.text.lines().map(str::to_owned).collect();
        let defaults = flags.iter().map(|(name, value)| {
            format!("-- default: {name} = {}", serde_json::Value::from(value.as_str()))
        });
        lines.splice(header_lines..header_lines, defaults);
        lines.join("\n") + "\n"
    }
}
