//! Symbols and events as perf spells them.

use std::borrow::Cow;

use cpp_demangle::DemangleOptions;

use crate::input::error::InputError;
use crate::profile::metric::{EventName, Unit};
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::readers::table_builder::TableBuilder;

pub const UNKNOWN: &str = "[unknown]";

/// The symbol of `function` in the module at `path`, named as `perf report` would name it.
pub fn symbol(symbols: &mut Symbols, path: &str, function: &str) -> Result<u32, InputError> {
    let module = path.rsplit('/').next().unwrap_or(path).trim_end_matches(" (deleted)");
    let (function, signature) = demangle(function)
        .map_or((Cow::from(function), String::new()), |(short, full)| (short.into(), full));
    symbols.number(SymbolParts { module, function: &function, signature: &signature, file: "" })
}

/// The name without and with its parameters, if it is mangled.
fn demangle(name: &str) -> Option<(String, String)> {
    if !name.starts_with("_Z") && !name.starts_with("_R") {
        return None;
    }
    let (mangled, version) = name.split_at(name.find('@').unwrap_or(name.len()));
    // Old Rust symbols are valid C++ too, and are told apart by their hash.
    if let Some(rust) = rustc_demangle::try_demangle(mangled)
        .ok()
        .filter(|_| name.starts_with("_R") || name.contains("17h"))
    {
        return Some((format!("{rust:#}{version}"), String::new()));
    }
    let cpp = cpp_demangle::Symbol::new(mangled).ok()?;
    let short =
        cpp.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()?;
    Some((short + version, cpp.demangle().ok()?))
}

/// Turns the nanoseconds of the clock events into seconds.
pub fn clocks_to_seconds(builder: &mut TableBuilder) {
    for column in 0..builder.columns.len() {
        if builder
            .columns
            .get_index(column)
            .is_some_and(|(name, _)| EventName::parse(name).is_clock())
        {
            builder.divide(column, 1e9);
            builder.columns[column].unit = Unit::Seconds;
        }
    }
}
