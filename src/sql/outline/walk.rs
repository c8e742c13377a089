//! Walks over a SELECT, and gives each of its values a role.

use itertools::Itertools;
use sqlite3_parser::ast::{
    As, Expr, FromClause, FunctionTail, JoinConstraint, JoinOperator, JoinType, Literal, OneSelect,
    Operator, Over, QualifiedName, ResultColumn, Select, SelectTable, SortedColumn, WindowDef,
};

use super::aggregates::{self, Aggregate, Biased};
use super::roles::{self, Columns, Role};
use super::sources::{Common, Source, Sources};
use super::views::ViewsInReach;
use crate::sql::syntax::{folded, parts};

/// Parts that are nested deeper are not examined.
const MAX_DEPTH: usize = 100;

/// All names are in lower case.
#[derive(Default)]
pub struct Outline {
    /// The views and tables that it reads, without its CTEs.
    pub tables: Vec<String>,
    /// Those of them that it names without a schema.
    pub unqualified_tables: Vec<String>,
    pub ctes: Vec<String>,
    /// The columns that it names with AS or in a CTE's heading.
    pub aliases: Vec<String>,
    /// A stored view whose functions or modules it may use.
    pub view_with_used_names: Option<String>,
    pub(super) biased: Vec<Biased>,
    pub(super) averages_cpi: bool,
}

pub fn outline(select: &Select<'_>) -> Outline {
    let mut walk = Walk::default();
    walk.select(select);
    Outline { view_with_used_names: walk.views.with_used_names, ..walk.outline }
}

/// The result of a SELECT.
#[derive(Clone, Default)]
struct Rows {
    columns: Columns,
    common: Common,
}

/// Where the expressions of one SELECT are computed.
#[derive(Default)]
struct Scope<'s> {
    sources: Sources,
    /// Of all its rows, and of those of one group.
    common: Common,
    group: Common,
    has_group_by: bool,
    windows: &'s [WindowDef<'s>],
}

#[derive(Default)]
struct Walk {
    outline: Outline,
    /// Those in reach, the innermost last.
    ctes: Vec<(String, Rows)>,
    views: ViewsInReach,
    depth: usize,
}

fn alias_name(alias: &Option<As<'_>>) -> Option<String> {
    alias.as_ref().map(|(As::As(name) | As::Elided(name))| folded(name.0))
}

impl Walk {
    fn deeper<T>(&mut self, too_deep: T, visit: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            return too_deep;
        }
        self.depth += 1;
        let value = visit(self);
        self.depth -= 1;
        value
    }

    fn select(&mut self, select: &Select<'_>) -> Rows {
        let outer_ctes = self.ctes.len();
        for cte in select.with.iter().flat_map(|with| with.ctes) {
            // A recursive CTE reads itself.
            let position = self.ctes.len();
            self.ctes.push((folded(cte.tbl_name.0), Rows::default()));
            self.outline.ctes.push(folded(cte.tbl_name.0));
            let mut rows = self.subquery(cte.select);
            for ((name, _), column) in rows.columns.iter_mut().zip(cte.columns.unwrap_or_default())
            {
                *name = folded(column.col_name.0);
                self.outline.aliases.push(name.clone());
            }
            self.ctes[position].1 = rows;
        }
        let mut rows = self.one_select(&select.body.select, select.order_by.unwrap_or_default());
        for compound in select.body.compounds.iter().flatten() {
            // Another part may add the zeros.
            let other = self.one_select(&compound.select, &[]);
            for (position, (_, role)) in rows.columns.iter_mut().enumerate() {
                if other.columns.get(position).is_none_or(|(_, other)| other != role) {
                    *role = role.without_zeros();
                }
            }
            rows.common.keys.clear();
        }
        if select.limit.is_some() || rows.common.is_chosen_by_size {
            rows.columns.iter_mut().for_each(|(_, role)| *role = role.without_zeros());
            rows.common.is_chosen_by_size = false;
        }
        self.ctes.truncate(outer_ctes);
        rows
    }

    fn subquery(&mut self, select: &Select<'_>) -> Rows {
        self.deeper(Rows::default(), |walk| walk.select(select))
    }

    fn one_select(&mut self, select: &OneSelect<'_>, order_by: &[SortedColumn<'_>]) -> Rows {
        let OneSelect::Select {
            columns, from, where_clause, group_by, having, window_clause, ..
        } = select
        else {
            return Rows::default();
        };
        let mut scope = Scope { windows: window_clause.unwrap_or_default(), ..Scope::default() };
        let outer_views = self.views.enter_select();
        from.iter().for_each(|from| self.add_sources(from, &mut scope));
        if let Some(condition) = where_clause {
            scope.sources.apply_where(condition);
            scope.common = scope.sources.meeting(condition).and(&scope.common);
        }
        let terms = group_by.unwrap_or_default().iter();
        let terms =
            terms.map(|term| grouped_expression(term, columns, &scope.sources)).collect_vec();
        terms.iter().for_each(|term| scope.sources.apply_grouping(term));
        scope.group = scope.sources.grouped_by(&terms).and(&scope.common);
        scope.group.is_chosen_by_size |= having.is_some_and(aggregates::requires_a_count);
        scope.has_group_by = group_by.is_some();

        let mut results = Columns::new();
        for column in *columns {
            let all = scope.sources.0.iter();
            self.views.note_result(column);
            match column {
                ResultColumn::Star => results.extend(all.flat_map(Source::joined_columns)),
                ResultColumn::TableStar(table) => {
                    let named = all.filter(|source| source.alias == folded(table.0));
                    results.extend(named.flat_map(Source::joined_columns));
                }
                ResultColumn::Expr(expression, alias) => {
                    self.outline.aliases.extend(alias_name(alias));
                    let name = alias_name(alias).unwrap_or_else(|| match expression {
                        Expr::Id(name) => folded(name.0),
                        Expr::Qualified(_, name) | Expr::DoublyQualified(_, _, name) => {
                            folded(name.0)
                        }
                        _ => String::new(),
                    });
                    results.push((name, self.role(expression, &scope)));
                }
            }
        }
        let sorted = order_by.iter().map(|column| &column.expr);
        let grouped = group_by.unwrap_or_default();
        for expression in where_clause.iter().chain(having).copied().chain(sorted).chain(grouped) {
            self.role(expression, &scope);
        }
        self.views.leave_select(outer_views);
        Rows { columns: results, common: scope.common }
    }

    fn add_sources(&mut self, from: &FromClause<'_>, scope: &mut Scope<'_>) {
        from.select.iter().for_each(|table| self.add_source(table, scope));
        for join in from.joins.iter().flatten() {
            let first_added = scope.sources.0.len();
            self.add_source(&join.table, scope);
            let is = |side| matches!(join.operator, JoinOperator::TypedJoin(Some(kind)) if kind.contains(side));
            for (position, source) in scope.sources.0.iter_mut().enumerate() {
                source.is_optional |=
                    is(if position < first_added { JoinType::RIGHT } else { JoinType::LEFT });
            }
            self.views.note_join(is(JoinType::NATURAL), join.constraint.as_ref());
            if let Some(JoinConstraint::On(condition)) = &join.constraint {
                scope.common = scope.sources.meeting(condition).and(&scope.common);
                self.role(condition, scope);
            }
        }
    }

    fn add_source(&mut self, table: &SelectTable<'_>, scope: &mut Scope<'_>) {
        let (rows, name, alias) = match table {
            SelectTable::Table(name, alias, _) => (self.table(name), folded(name.name.0), alias),
            SelectTable::TableCall(name, arguments, alias) => {
                let (mut rows, name) = (self.table(name), folded(name.name.0));
                for argument in arguments.unwrap_or_default() {
                    self.role(argument, scope);
                }
                // Its argument is the least share.
                rows.common.is_chosen_by_size |= name == "instance_shares" && arguments.is_some();
                (rows, name, alias)
            }
            SelectTable::Select(select, alias) => (self.subquery(select), String::new(), alias),
            SelectTable::Sub(from, _) => {
                return self.deeper((), |walk| walk.add_sources(from, scope));
            }
        };
        scope.common = rows.common.and(&scope.common);
        let alias = alias_name(alias).unwrap_or_else(|| name.clone());
        if self.ctes.iter().all(|(cte, _)| *cte != name) {
            self.views.add(&name, &alias);
        }
        scope.sources.0.push(Source { alias, columns: rows.columns, is_optional: false });
    }

    fn table(&mut self, table: &QualifiedName<'_>) -> Rows {
        let name = folded(table.name.0);
        if table.db_name.is_none() {
            match self.ctes.iter().rfind(|(cte, _)| *cte == name) {
                Some((_, rows)) => return rows.clone(),
                None => self.outline.unqualified_tables.push(name.clone()),
            }
        }
        let columns = roles::of_table(&name);
        self.outline.tables.push(name);
        Rows { columns, common: Common::default() }
    }

    fn role(&mut self, expression: &Expr<'_>, scope: &Scope<'_>) -> Role {
        let column = scope.sources.column(expression);
        self.views.note_expression(expression, column.is_some());
        if let Some(role) = column {
            return role;
        }
        self.deeper(Role::Other, |walk| {
            let roles = parts(expression).into_iter().map(|part| walk.role(part, scope));
            let roles = roles.collect_vec();
            walk.computed_role(expression, &roles, scope)
        })
    }

    /// `roles` are those of its parts.
    fn computed_role(&mut self, expression: &Expr<'_>, roles: &[Role], scope: &Scope<'_>) -> Role {
        let first_amount =
            roles.iter().find_map(|role| role.amount()).map_or(Role::Other, Role::Amount);
        match expression {
            Expr::Subquery(select) => match self.subquery(select) {
                Rows { columns, common } if common.has_chosen_items => {
                    let amount = columns.first().and_then(|(_, role)| role.amount());
                    amount.map_or(Role::Other, |amount| Role::Amount(amount).with_null_rows())
                }
                _ => Role::Other,
            },
            Expr::Exists(select) | Expr::InSelect { rhs: select, .. } => {
                self.subquery(select);
                Role::Other
            }
            Expr::Binary(left, Operator::Divide, right) => {
                if let Some(amount) =
                    aggregates::mean_by_hand(&scope.sources, &scope.group, [left, right])
                {
                    self.outline.biased.extend(Biased::new(
                        expression.to_string(),
                        amount,
                        &scope.group,
                    ));
                }
                // A ratio of two amounts, such as CPI, is undefined where they are absent.
                if roles[1].amount().is_some() { Role::Other } else { first_amount }
            }
            Expr::IsNull(_)
            | Expr::NotNull(_)
            | Expr::Binary(_, Operator::Is | Operator::IsNot, _) => first_amount.filled(),
            Expr::Case { else_expr: Some(_), .. } => first_amount.filled(),
            Expr::Case { when_then_pairs, base, .. } => {
                let tests = when_then_pairs.iter().map(|(when, _)| when).chain(*base);
                let tested = tests.flat_map(|test| scope.sources.mentioned(test)).collect_vec();
                match first_amount {
                    _ if tested.iter().any(|role| role.amount().is_some()) => Role::Other,
                    amount if tested.contains(&Role::Item) => amount.with_null_rows(),
                    amount => amount,
                }
            }
            Expr::FunctionCall { name, filter_over, .. } => {
                let name = folded(name.0);
                self.outline.averages_cpi |= name == "avg" && roles == [Role::Cpi];
                match (Aggregate::named(&name, roles.len()), &*name) {
                    (Some(aggregate), _) => {
                        let call = format!("{name}({})", parts(expression).iter().join(", "));
                        self.aggregate(aggregate, call, first_amount, filter_over.as_ref(), scope)
                    }
                    (_, "coalesce" | "ifnull" | "iif") => first_amount.filled(),
                    (_, "row_number" | "rank" | "dense_rank" | "ntile") => Role::Rank,
                    _ => first_amount,
                }
            }
            _ => first_amount,
        }
    }

    fn aggregate(
        &mut self,
        aggregate: Aggregate,
        call: String,
        argument: Role,
        tail: Option<&FunctionTail<'_>>,
        scope: &Scope<'_>,
    ) -> Role {
        let Some(amount) = argument.amount() else { return Role::Other };
        let window = tail.and_then(|tail| tail.over_clause).map(|over| match over {
            Over::Window(window) => {
                partition(window.partition_by, window.base.as_ref().map(|base| base.0), scope)
            }
            Over::Name(name) => partition(None, Some(name.0), scope),
        });
        let filter = tail.and_then(|tail| tail.filter_clause);
        let filter = filter.map(|filter| scope.sources.meeting(filter)).unwrap_or_default();
        let group = window.as_ref().unwrap_or(&scope.group).clone().and(&filter);
        let has_row = !scope.has_group_by || !scope.group.has_chosen_items;
        match aggregate {
            Aggregate::NeedsZeros => self.outline.biased.extend(Biased::new(call, amount, &group)),
            _ if window.is_some() => {}
            Aggregate::Adds => return aggregates::summed(amount, &group, has_row),
            Aggregate::AddsFromZero => return aggregates::summed(amount, &group, has_row).filled(),
            Aggregate::Count => {}
        }
        Role::Other
    }
}

/// What the rows of a window have in common. Its terms may come from the window named `base`.
fn partition(terms: Option<&[Expr<'_>]>, base: Option<&str>, scope: &Scope<'_>) -> Common {
    let named = scope.windows.iter().find(|named| Some(folded(named.name.0)) == base.map(folded));
    let inherited = named.and_then(|named| named.window.partition_by).unwrap_or_default();
    let terms = terms.unwrap_or_default().iter().chain(inherited).collect_vec();
    scope.sources.grouped_by(&terms).and(&scope.common)
}

/// A term of GROUP BY may be the number or the alias of a result column.
fn grouped_expression<'e, 'b>(
    term: &'e Expr<'b>,
    columns: &'e [ResultColumn<'b>],
    sources: &Sources,
) -> &'e Expr<'b> {
    let column = match term {
        Expr::Literal(Literal::Numeric(number)) => {
            number.parse::<usize>().ok().and_then(|number| columns.get(number.checked_sub(1)?))
        }
        Expr::Id(name) if sources.column(term).is_none() => columns.iter().find(|column| {
            matches!(column, ResultColumn::Expr(_, alias) if alias_name(alias) == Some(folded(name.0)))
        }),
        _ => None,
    };
    match column {
        Some(ResultColumn::Expr(expression, _)) => expression,
        _ => term,
    }
}
