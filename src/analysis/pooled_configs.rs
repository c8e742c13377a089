//! Says which configs or factors an answer pools.

use itertools::Itertools;

use super::Analysis;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::wording::list;

/// Gathered while an answer is made, since only its end shows what it kept apart.
#[derive(Default)]
pub struct PooledConfigs {
    configs: std::collections::BTreeSet<String>,
    /// Factors, or `config` for all of them.
    kept_apart: Vec<String>,
}

impl Analysis {
    pub fn note_pooled_configs<'r>(&self, runs: impl Iterator<Item = &'r Run>) {
        let configs = runs.map(|run| &run.key.config).unique().cloned();
        self.pooled.borrow_mut().configs.extend(configs);
    }

    pub fn keep_apart(&self, factor: &str) {
        self.pooled.borrow_mut().kept_apart.push(factor.to_lowercase());
    }
}

impl PooledConfigs {
    pub fn note(&self) -> Option<String> {
        let is_apart = |name: &str| self.kept_apart.contains(&name.to_lowercase());
        let configs = || self.configs.iter().map(String::as_str);
        if self.configs.len() < 2 || is_apart("config") {
            return None;
        }
        let mut levels = factors::levels(configs());
        if configs().any(|own| factors::of(own).len() != levels.len()) || levels.is_empty() {
            let names = list(configs().map(|config| format!("`{config}`")), 3);
            let count = self.configs.len();
            return Some(format!("this pools {count} configs ({names}); choose one with --config"));
        }
        levels.retain(|name, values| values.len() > 1 && !is_apart(name));
        let described = levels.iter().map(|(name, own)| format!("`{name}` ({})", list(own, 4)));
        let example = factors::join(levels.iter().map(|(name, own)| (*name, own[0])));
        (!levels.is_empty()).then(|| {
            format!(
                "this pools over {}; choose as with --config {example}",
                described.format(" and ")
            )
        })
    }
}
