//! A column as it is stored.

use std::sync::Arc;

use super::block::{BLOCK_ROWS, Block};
use super::scale::Scale;
use crate::profile::metric::Unit;
use crate::profile::values::Values;

/// The stored name of each unit.
const UNIT_TAGS: [(Unit, &str); 5] = [
    (Unit::Seconds, "seconds"),
    (Unit::Count, "count"),
    (Unit::Percent, "percent"),
    (Unit::Ratio, "ratio"),
    (Unit::Elapsed, "elapsed"),
];

pub fn unit_tag(unit: Unit) -> &'static str {
    UNIT_TAGS.iter().find(|(known, _)| *known == unit).expect("every unit has a tag").1
}

pub fn unit_of_tag(tag: &str) -> Option<Unit> {
    UNIT_TAGS.iter().find(|(_, known)| *known == tag).map(|(unit, _)| *unit)
}

#[derive(Clone)]
pub struct EncodedColumn(pub Arc<[Block]>);

impl EncodedColumn {
    /// Also gives a code for each cell, which is the same whatever the order of the rows.
    pub fn new(values: &[f64]) -> (Self, Vec<u64>) {
        match Scale::factor(values) {
            Some((scale, multiples)) => {
                let blocks = multiples.chunks(BLOCK_ROWS);
                (Self(blocks.map(|block| Block::of_multiples(scale, block)).collect()), multiples)
            }
            None => {
                let code = |value: &f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
                let blocks = values.chunks(BLOCK_ROWS).map(Block::scientific);
                (Self(blocks.collect()), values.iter().map(code).collect())
            }
        }
    }

    pub fn into_values(self) -> Values {
        Values::lazy(move || {
            let mut values = Vec::with_capacity(self.0.iter().map(|block| block.rows).sum());
            self.0.iter().for_each(|block| block.decode(&mut values));
            values
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_exactly() {
        let long: Vec<f64> = (0..700).map(|row| f64::from(700 - row).powi(5)).collect();
        let columns: [&[f64]; 8] = [
            &[57920.567179, 0.0, 0.01],
            &[2_000_003.0, 14_000_021.0, f64::NAN],
            &[1.0 / 3.0, -2.5, 1e300, 0.0, f64::NAN, -1e-300, 7.0],
            &[185_044_940_972_001.0, 0.5],
            &[0.0, 0.0],
            &[f64::NAN, 0.0],
            &[],
            &long,
        ];
        for column in columns {
            assert_eq!(EncodedColumn::new(column).0.into_values(), column.to_vec().into());
        }
    }

    #[test]
    fn any_finite_number_comes_back_exactly() {
        let bits = (1..5_000u64).map(|step| step.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let extremes = [f64::MIN, f64::MIN_POSITIVE, 5e-324, -1e15, 123e13, 1e16, -0.00001];
        let any = bits.map(f64::from_bits).filter(|value| value.is_finite());
        let column: Vec<f64> = any.chain(extremes).collect();
        assert_eq!(EncodedColumn::new(&column).0.into_values(), column.into());
    }

    #[test]
    fn the_bytes_are_those_that_the_views_read() {
        let cells = |values: &[f64]| EncodedColumn::new(values).0.0[0].cells.clone();
        assert_eq!(cells(&[1.23, f64::NAN, 0.01]), [0x01, 0x23, 0xFF, 0xFF, 0x00, 0x01]);
        assert_eq!(cells(&[-0.0125, 3.0]), [0xD1, 0x25, 0xED, 0x4A, 0x3E, 0x0A, 0xAA, 0xAA]);
    }
}
