//! `hotspotdb rename`

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{ArgAction, Args};

use super::console;
use super::errors::usage_error;
use crate::campaign::renames::NameKind;
use crate::store::Store;
use crate::store::database::Database;
use crate::wording::{count, excerpt};

/// Give an instance or a config another name, which lasts when its files load again
#[derive(Args)]
#[group(required = true, multiple = false)]
#[command(after_help = "Examples:\n  hotspotdb rename --config default baseline\n  \
    hotspotdb rename --instance a7f3 miter-64\n\nTo undo it, rename it back.")]
pub struct Rename {
    /// Rename this instance; it keeps its features
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = ArgAction::Set, allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    instance: Vec<String>,
    /// Rename this config
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = ArgAction::Set, allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    config: Vec<String>,
}

impl Rename {
    pub fn run(self, database: &Database) -> Result<()> {
        let (kind, old, new) = match (&self.instance[..], &self.config[..]) {
            ([old, new], _) => (NameKind::Instance, old, new),
            (_, [old, new]) => (NameKind::Config, old, new),
            _ => return Err(usage_error("give --instance OLD NEW or --config OLD NEW")),
        };
        if new.trim().is_empty() {
            return Err(usage_error("the new name is blank"));
        }
        // This makes no database where there is none.
        database.open_for_reading()?;
        let mut store = Store::open(database)?;
        let old = &if kind == NameKind::Config { store.config_named(old)? } else { old.clone() };
        let runs = count(store.rename(kind, old, new)?, "run");
        let is_lasting = store.renames()?.of(kind).is_old(old);
        store.commit()?;
        let (noun, old, new) = (kind.noun(), excerpt(old), excerpt(new));
        console::say(&format!("renamed the {noun} {old} to {new}, in {runs}"));
        if is_lasting {
            let advice = if kind == NameKind::Config {
                "; give another build a --config of its own"
            } else {
                ""
            };
            console::note(&format!(
                "whatever is loaded for {old} from now on also goes to {new}{advice}"
            ));
        }
        Ok(())
    }
}
