//! What one report says: symbols, metrics, tables and stacks. Nothing here reads or writes a file.

mod comparison;
pub mod event;
pub mod folding;
pub mod kind;
pub mod metric;
mod pieces;
pub mod report;
pub mod series;
pub mod shortened;
pub mod stacks;
pub mod symbol;
pub mod table;
pub mod typed_names;
pub mod values;
