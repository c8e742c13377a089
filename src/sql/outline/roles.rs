//! What a column means for the question of whether an aggregate misses rows.

use crate::sql::schema;

/// The tables that have no row where a function or another item has 0. Each comes with the columns
/// that would be 0 there, and with what the item is absent from.
const SPARSE_TABLES: [(&str, &[&str], Key); 8] = [
    ("hotspots", &["share", "cpu_time", "clockticks", "instructions"], Key::Run),
    ("metrics", &["value"], Key::Run),
    ("stacks", &["share"], Key::Run),
    ("ranking", &["mean_share"], Key::Config),
    ("instance_shares", &["share", "cpu_time", "wall_time"], Key::Instance),
    ("instance_calls", &["share"], Key::Instance),
    ("instance_paths", &["share"], Key::Instance),
    ("instance_lines", &["share"], Key::Instance),
];
const ITEM_COLUMNS: [&str; 5] = ["function", "module", "stack", "file", "line"];

/// A column of `runs` that tells runs apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Run,
    Instance,
    Config,
    Repeat,
}

impl Key {
    const ALL: [Self; 4] = [Self::Run, Self::Instance, Self::Config, Self::Repeat];

    pub fn column(self) -> &'static str {
        ["run_id", "instance", "config", "repeat"][self as usize]
    }
}

/// A number whose zeros are missing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Amount {
    pub table: &'static str,
    /// What one value is of.
    pub grain: Key,
    /// Whether a zero is a NULL, as after an outer join. Otherwise it has no row.
    pub is_null_where_absent: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Key(Key),
    /// It names a function, a module, a stack or a line.
    Item,
    Amount(Amount),
    /// Clockticks per instruction.
    Cpi,
    /// A position from a window function.
    Rank,
    Other,
}

impl Role {
    pub fn amount(self) -> Option<Amount> {
        match self {
            Self::Amount(amount) => Some(amount),
            _ => None,
        }
    }

    /// The role once the rows without the item are there, and have NULL.
    pub fn with_null_rows(self) -> Self {
        self.amount()
            .map_or(self, |amount| Self::Amount(Amount { is_null_where_absent: true, ..amount }))
    }

    /// The role once the user has chosen rows by their size, and so wants no zeros.
    pub fn without_zeros(self) -> Self {
        self.amount().map_or(self, |_| Self::Other)
    }

    /// The role once NULL is replaced by a number.
    pub fn filled(self) -> Self {
        self.amount()
            .filter(|amount| !amount.is_null_where_absent)
            .map_or(Self::Other, Self::Amount)
    }
}

/// Names in lower case, with their roles.
pub type Columns = Vec<(String, Role)>;

pub fn is_sparse_table(is_named: impl Fn(&str) -> bool) -> bool {
    SPARSE_TABLES.iter().any(|(table, ..)| is_named(table))
}

/// The columns of a view or a table, as far as they are known.
pub fn of_table(name: &str) -> Columns {
    let sparse = SPARSE_TABLES.iter().find(|(table, ..)| *table == name);
    let role = |column: &str| match (sparse, Key::ALL.iter().find(|key| key.column() == column)) {
        (_, Some(key)) => Role::Key(*key),
        (Some(&(table, amounts, grain)), _) if amounts.contains(&column) => {
            Role::Amount(Amount { table, grain, is_null_where_absent: false })
        }
        _ if ITEM_COLUMNS.contains(&column) => Role::Item,
        _ if column == "cpi" => Role::Cpi,
        _ => Role::Other,
    };
    schema::columns_of(name).into_iter().map(|column| (column.clone(), role(&column))).collect()
}
