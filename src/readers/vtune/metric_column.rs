//! One metric column of a VTune table: checking its cells, and settling its unit.

use super::heading::{Metric, presumed_unit};
use super::quantity;
use crate::input::error::InputError;
use crate::input::number::DecimalMark;
use crate::profile::event::{EventName, Role};
use crate::profile::metric::{self, CLOCKTICKS, CPI_RATE, CPU_TIME, Unit};
use crate::profile::values::sum;
use crate::readers::table_builder::TableBuilder;
use crate::wording::excerpt;

pub struct MetricColumn {
    pub position: usize,
    pub metric: Metric,
    pub printed_unit: Option<Unit>,
    /// For a column that its heading does not explain: how many of its cells are numbers and text,
    /// and the error of the first text.
    pub numbers: usize,
    texts: usize,
    first_text: Option<InputError>,
}

impl MetricColumn {
    pub fn new(position: usize, metric: &Metric) -> Self {
        Self {
            position,
            metric: metric.clone(),
            printed_unit: None,
            numbers: 0,
            texts: 0,
            first_text: None,
        }
    }

    /// Reads a cell on `line` that is more than a plain number. Text is no error in a column that
    /// may not be a metric at all.
    #[cold]
    pub fn read_or_tolerate(
        &mut self,
        cell: &str,
        mark: Option<DecimalMark>,
        line: u64,
    ) -> Result<f64, InputError> {
        match self.read(cell, mark).map_err(|error| error.at(line)) {
            Err(error) if self.metric.unit.is_none() => {
                self.texts += 1;
                self.first_text.get_or_insert(error);
                Ok(f64::NAN)
            }
            outcome => outcome,
        }
    }

    fn read(&mut self, cell: &str, mark: Option<DecimalMark>) -> Result<f64, InputError> {
        let (name, adds) = (&self.metric.name, self.metric.unit.is_some_and(Unit::adds));
        if !adds
            && (cell.to_lowercase().starts_with("n/a")
                || ["-", "nan", "-nan", "NaN"].contains(&cell))
        {
            return Ok(f64::NAN);
        }
        let bad = |what: &str| {
            InputError::damaged(format!("`{name}` is {}, which is {what}", excerpt(cell)))
        };
        let (value, unit) = quantity::parse(cell, mark.unwrap_or(DecimalMark::Point))
            .ok_or_else(|| bad("not a number"))?;
        if mark.is_none() && cell.contains(',') && self.metric.unit != Some(Unit::Count) {
            return Err(InputError::new(
                format!("`{name}` is {}, which can be read in two ways", excerpt(cell)),
                "no number in the report shows whether its comma marks decimals or thousands",
                "export the report again under LC_ALL=C",
            ));
        }
        // In a cycle of gprof-cc, what is left for the children can be negative.
        if adds && value < 0.0 && !name.ends_with(":Children") {
            return Err(bad("negative"));
        }
        if adds && unit.is_some_and(|unit| unit != Unit::Percent && Some(unit) != self.metric.unit)
        {
            return Err(bad("in the wrong unit"));
        }
        self.printed_unit = self.printed_unit.or(unit);
        Ok(if unit.is_some() { value } else { value * self.metric.scale })
    }
}

/// Settles the columns' units, drops those that held text and adds those that VTune implies.
pub fn settle(
    columns: Vec<MetricColumn>,
    mut builder: TableBuilder,
) -> Result<TableBuilder, InputError> {
    let read = std::mem::take(&mut builder.columns);
    builder.columns.reserve(read.len());
    for (column, (_, mut cells)) in columns.into_iter().zip(read) {
        match column.first_text {
            Some(error) if column.numbers > column.texts => return Err(error),
            Some(_) => continue,
            None => {}
        }
        let metric = if column.printed_unit == Some(Unit::Percent) {
            column.metric.in_percent()
        } else {
            column.metric
        };
        cells.unit =
            metric.unit.or(column.printed_unit).unwrap_or_else(|| presumed_unit(&metric.name));
        let stands_for_samples = ["% of ", "Hardware Event Sample Count"]
            .iter()
            .any(|start| metric.name.starts_with(start));
        if metric.is_event || stands_for_samples {
            builder.sampled.get_or_insert_with(|| metric.name.clone());
        }
        builder.columns.insert(metric.name, cells);
    }
    add_implied_columns(&mut builder)?;
    Ok(builder)
}

fn add_implied_columns(builder: &mut TableBuilder) -> Result<(), InputError> {
    let find = |builder: &TableBuilder, names: &[&str]| {
        names.iter().find_map(|name| {
            builder.columns.keys().position(|known| known.eq_ignore_ascii_case(name))
        })
    };
    let time_part = |builder: &TableBuilder, name: &str| {
        find(builder, &[name, &format!("{CPU_TIME}:{name}"), &format!("{name} by Utilization")])
    };
    if find(builder, &[CPU_TIME]).is_none() && time_part(builder, "Effective Time").is_some() {
        let time_parts =
            ["Effective Time", "Spin Time", "Overhead Time"].map(|own| time_part(builder, own));
        add_column(builder, CPU_TIME, Unit::Seconds, |value| {
            sum(&time_parts.map(|part| part.map_or(0.0, value)))
        })?;
    }
    let in_role = |builder: &TableBuilder, role: Role| {
        let roles = builder
            .columns
            .keys()
            .enumerate()
            .filter_map(|(column, name)| Some((EventName::parse(name).role()?, column)));
        roles.filter(|(own, _)| own.role == role).min().map(|(_, column)| column)
    };
    let is_cpi =
        |name: &String| metric::leaf(name) == CPI_RATE && metric::core_type(name).is_none();
    if let Some(cpi) = builder.columns.keys().position(is_cpi)
        && in_role(builder, Role::Clockticks).is_none()
        && let Some(instructions) = in_role(builder, Role::Instructions)
    {
        add_column(builder, CLOCKTICKS, Unit::Count, |value| value(instructions) * value(cpi))?;
    }
    Ok(())
}

/// Adds a column that a `formula` gives from the others, for each row and for the rows left out.
fn add_column(
    builder: &mut TableBuilder,
    name: &str,
    unit: Unit,
    formula: impl Fn(&dyn Fn(usize) -> f64) -> f64,
) -> Result<(), InputError> {
    let column = builder.column(name, unit)?;
    for row in 0..builder.rows() {
        builder.add(row, column, formula(&|other| builder.value(row, other)));
    }
    if builder.truncated {
        builder.columns[column].remainder =
            Some(formula(&|other| builder.columns[other].remainder.unwrap_or(f64::NAN)));
    }
    Ok(())
}
