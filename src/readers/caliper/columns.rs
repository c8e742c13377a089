//! What a column means. Its name lists the operations that made it, as in `sum#inclusive#sum#time.duration`.

use crate::profile::metric::{CALLS, Unit};

const TIMES: [&str; 3] = ["time.duration", "time.duration.ns", "time"];
const CALL_COUNTS: [&str; 3] = ["rc.count", "region.count", CALLS];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    Time,
    /// The largest inclusive time among the ranks that were summed.
    LongestTime,
    Counter(String),
}

#[derive(Debug, PartialEq)]
pub struct Column {
    pub quantity: Quantity,
    pub is_inclusive: bool,
    /// How many of its units make a second, if it is a time with a known unit.
    pub per_second: Option<f64>,
    /// 0 for the usual name, and more for one that is less direct.
    rank: usize,
}

impl Column {
    /// `None` for a statistic, and for a column that is not known to add.
    pub fn named(name: &str, stated_per_second: Option<f64>) -> Option<Self> {
        let (operations, base) = name.rsplit_once('#').unwrap_or(("", name));
        let operations: Vec<_> = operations.split_terminator('#').collect();
        let is_inclusive = operations.iter().any(|word| ["inclusive", "iscale"].contains(word));
        let is_scaled = operations.iter().any(|word| word.ends_with("scale"));
        let is_sum = |words: &[&str]| {
            words.iter().all(|word| ["sum", "scale", "inclusive", "iscale"].contains(word))
        };
        let counter = base.strip_prefix("papi.").unwrap_or(base);
        let quantity = match &operations[..] {
            ["max", rest @ ..] if is_sum(rest) && is_inclusive && TIMES.contains(&base) => {
                Quantity::LongestTime
            }
            all if !is_sum(all) || base == "count" || base.contains('/') => return None,
            _ if TIMES.contains(&base) => Quantity::Time,
            _ if CALL_COUNTS.contains(&base) => Quantity::Counter(CALLS.to_owned()),
            [] if !counter.starts_with("PAPI_") => return None,
            _ if is_scaled && stated_per_second.is_none() => return None,
            _ => Quantity::Counter(counter.to_owned()),
        };
        let per_second = stated_per_second.or((base.ends_with(".ns") && !is_scaled).then_some(1e9));
        let rank =
            if name.starts_with("sum#") { operations.len() - 1 } else { operations.len() + 1 };
        Some(Self { quantity, is_inclusive, per_second, rank })
    }

    /// Of the columns of one quantity, the least is read.
    pub fn preference(&self) -> impl Ord + use<> {
        (self.quantity.clone(), self.per_second.is_none(), self.is_inclusive, self.rank)
    }

    pub fn unit(&self) -> Unit {
        if self.per_second.is_some() { Unit::Seconds } else { Unit::Count }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sums_are_read_and_only_an_unscaled_name_gives_the_unit() {
        let read =
            |name| Column::named(name, None).map(|column| (column.quantity, column.per_second));
        assert_eq!(read("sum#time.duration.ns"), Some((Quantity::Time, Some(1e9))));
        assert_eq!(read("sum#scale#sum#time.duration.ns"), Some((Quantity::Time, None)));
        assert_eq!(read("max#inclusive#sum#time.duration"), Some((Quantity::LongestTime, None)));
        assert_eq!(read("sum#sum#rc.count"), Some((Quantity::Counter(CALLS.into()), None)));
        for name in
            ["avg#time.duration", "max#time.duration", "avg.sum#time", "sum#count", "Node order"]
        {
            assert_eq!(read(name), None, "{name}");
        }
    }
}
