//! What one report says: symbols, metrics, tables and stacks. Nothing here reads or writes a file.

pub mod folding;
pub mod metric;
pub mod packed;
pub mod report;
pub mod stacks;
pub mod symbol;
pub mod table;
