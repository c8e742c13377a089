//! Fills a cell by a function that can fail.

use std::cell::OnceCell;

use anyhow::Result;

/// The value in `cell`, which `read` gives the first time.
pub fn cached<T>(cell: &OnceCell<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = read()?;
    Ok(cell.get_or_init(|| value))
}
