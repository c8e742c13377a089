//! One metric column of a VTune table: checks its cells and determines its unit.

use super::heading::Metric;
use super::quantity;
use super::spelling::SAMPLE_COUNT;
use super::units::presumed_unit;
use crate::input::error::{InputError, Result};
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
    /// For a column with an unknown heading: the counts of numeric cells and of text cells, and the
    /// error for the first text cell.
    pub numbers: usize,
    texts: usize,
    first_text: Option<InputError>,
}

impl MetricColumn {
    pub fn new(position: usize, metric: &Metric) -> Self {
        let metric = metric.clone();
        Self { position, metric, printed_unit: None, numbers: 0, texts: 0, first_text: None }
    }

    /// Reads a cell that is not a plain number. Text is accepted if the column may not be a metric.
    #[cold]
    pub fn read_or_tolerate(
        &mut self,
        cell: &str,
        mark: Option<DecimalMark>,
        line: u64,
    ) -> Result<f64> {
        match self.read(cell, mark).map_err(|error| error.at(line)) {
            Err(error) if self.metric.unit.is_none() => {
                self.texts += 1;
                self.first_text.get_or_insert(error);
                Ok(f64::NAN)
            }
            outcome => outcome,
        }
    }

    fn read(&mut self, cell: &str, mark: Option<DecimalMark>) -> Result<f64> {
        let (name, adds) = (&self.metric.name, self.metric.unit.is_some_and(Unit::adds));
        let is_missing = || {
            cell.to_lowercase().starts_with("n/a") || ["-", "nan", "-nan", "NaN"].contains(&cell)
        };
        if !adds && is_missing() {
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
        // In a cycle of a gprof-cc report, the children's time can be negative.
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

/// Sets the columns' units, drops the columns of text, and adds the columns that others imply.
pub fn finish_columns(
    columns: Vec<MetricColumn>,
    mut builder: TableBuilder,
) -> Result<TableBuilder> {
    let read = std::mem::take(&mut builder.columns);
    builder.columns.reserve(read.len());
    for (column, (_, mut cells)) in columns.into_iter().zip(read) {
        match column.first_text {
            Some(error) if column.numbers > column.texts => return Err(error),
            Some(_) => continue,
            None => {}
        }
        let is_percent = column.printed_unit == Some(Unit::Percent);
        let metric = if is_percent { column.metric.in_percent() } else { column.metric };
        cells.unit =
            metric.unit.or(column.printed_unit).unwrap_or_else(|| presumed_unit(&metric.name));
        let sample_prefixes = ["% of ", SAMPLE_COUNT];
        if metric.is_event || sample_prefixes.iter().any(|prefix| metric.name.starts_with(prefix)) {
            builder.sampled.get_or_insert_with(|| metric.name.clone());
        }
        builder.columns.insert(metric.name, cells);
    }
    add_cpu_time(&mut builder)?;
    add_clockticks(&mut builder)?;
    Ok(builder)
}

/// CPU time = effective time + spin time + overhead time.
fn add_cpu_time(builder: &mut TableBuilder) -> Result<()> {
    let find =
        |name: &str| builder.columns.keys().position(|known| known.eq_ignore_ascii_case(name));
    let find_part = |name: &str| {
        find(name)
            .or_else(|| find(&format!("{CPU_TIME}:{name}")))
            .or_else(|| find(&format!("{name} by Utilization")))
    };
    if find(CPU_TIME).is_some() || find_part("Effective Time").is_none() {
        return Ok(());
    }
    let parts = match find_part("Spin and Overhead Time") {
        None => ["Effective Time", "Spin Time", "Overhead Time"].map(find_part),
        both => [find_part("Effective Time"), both, None],
    };
    add_column(builder, CPU_TIME, Unit::Seconds, |value| {
        sum(&parts.map(|part| part.map_or(0.0, value)))
    })
}

/// Clockticks = instructions × CPI.
fn add_clockticks(builder: &mut TableBuilder) -> Result<()> {
    let column_in_role = |role: Role| {
        let names = builder.columns.keys().enumerate();
        let roles =
            names.filter_map(|(column, name)| Some((EventName::parse(name).role()?, column)));
        roles.filter(|(ranked, _)| ranked.role == role).min().map(|(_, column)| column)
    };
    let is_cpi =
        |name: &String| metric::leaf(name) == CPI_RATE && metric::core_type(name).is_none();
    if let Some(cpi) = builder.columns.keys().position(is_cpi)
        && column_in_role(Role::Clockticks).is_none()
        && let Some(instructions) = column_in_role(Role::Instructions)
    {
        add_column(builder, CLOCKTICKS, Unit::Count, |value| value(instructions) * value(cpi))?;
    }
    Ok(())
}

/// Adds a column that `formula` computes from other columns, for the rows and the remainder.
fn add_column(
    builder: &mut TableBuilder,
    name: &str,
    unit: Unit,
    formula: impl Fn(&dyn Fn(usize) -> f64) -> f64,
) -> Result<()> {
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
