//! Where a function is defined, and its full name if it has no mangled one. GCC gives none to a lambda, or to what is
//! in an anonymous namespace, and every lambda would otherwise be `operator()`.
//!
//! A lambda that GCC both inlines and calls still has two names. Rust's `debuginfo=line-tables-only`
//! gives inlined functions no path, so those with the same name cannot be told apart.

use std::collections::BTreeSet;

use gimli::{AttributeValue, DwLang, EndianSlice, LittleEndian, UnitOffset, UnitRef};

/// No real code nests deeper, and damaged references could form a circle.
const MAX_DEPTH: usize = 32;

type Unit<'u, 's> = UnitRef<'u, EndianSlice<'s, LittleEndian>>;

fn is_cpp(language: DwLang) -> bool {
    language.static_string().is_some_and(|name| name.starts_with("DW_LANG_C_plus_plus"))
}

/// The entry that declares what `offset` defines or inlines. `None` if that is in another unit.
fn declaration(unit: Unit<'_, '_>, mut offset: UnitOffset) -> Option<UnitOffset> {
    for _ in 0..MAX_DEPTH {
        let entry = unit.entry(offset).ok()?;
        match entry
            .attr_value(gimli::DW_AT_abstract_origin)
            .or(entry.attr_value(gimli::DW_AT_specification))
        {
            Some(AttributeValue::UnitRef(next)) => offset = next,
            Some(_) => return None,
            None => return Some(offset),
        }
    }
    None
}

/// The entry that holds the one at `target`.
fn parent(unit: Unit<'_, '_>, target: UnitOffset) -> Option<UnitOffset> {
    let mut holder = unit.header.root_offset();
    loop {
        let mut tree = unit.entries_tree(Some(holder)).ok()?;
        let (mut children, mut last) = (tree.root().ok()?.children(), None);
        while let Some(child) = children
            .next()
            .ok()?
            .map(|child| child.entry().offset())
            .filter(|child| *child <= target)
        {
            last = Some(child);
        }
        match last? {
            child if child == target => return Some(holder),
            child => holder = child,
        }
    }
}

/// The place of a lambda among those of its function, from 1. Its line would change with every edit
/// above it, and so pair unlike lambdas of two builds.
fn ordinal(unit: Unit<'_, '_>, lambda: UnitOffset) -> Option<usize> {
    let position = |offset| {
        let entry = unit.entry(offset).ok()?;
        let number = |name| entry.attr_value(name).and_then(|value| value.udata_value());
        Some((number(gimli::DW_AT_decl_line), number(gimli::DW_AT_decl_column)))
    };
    let mut outwards = std::iter::successors(parent(unit, lambda), |scope| parent(unit, *scope));
    let is_block = |offset: &UnitOffset| {
        unit.entry(*offset).is_ok_and(|entry| entry.tag() == gimli::DW_TAG_lexical_block)
    };
    let (mut scopes, mut positions) =
        (vec![outwards.find(|scope| !is_block(scope))?], BTreeSet::new());
    while let Some(scope) = scopes.pop() {
        let mut tree = unit.entries_tree(Some(scope)).ok()?;
        let mut children = tree.root().ok()?.children();
        while let Some(child) = children.next().ok()? {
            let entry = child.entry();
            match entry.tag() {
                gimli::DW_TAG_lexical_block => scopes.push(entry.offset()),
                gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type
                    if name_of(unit, entry.offset()).is_none() =>
                {
                    positions.extend(position(entry.offset()));
                }
                _ => {}
            }
        }
    }
    Some(positions.range(..=position(lambda)?).count())
}

fn name_of(unit: Unit<'_, '_>, offset: UnitOffset) -> Option<String> {
    let name = unit.attr_string(unit.entry(offset).ok()?.attr_value(gimli::DW_AT_name)?).ok()?;
    Some(name.to_string_lossy().into_owned()).filter(|name| !name.starts_with("<lambda"))
}

/// GCC spells these types differently than a demangler does, which would make two functions of one.
fn with_usual_types(name: &str) -> String {
    let spelling = regex::regex!(r"\b(long long|long|short) (unsigned )?int\b");
    spelling.replace_all(name, "$2$1").replace("__int128 unsigned", "unsigned __int128")
}

/// A function's own name, and the name of the file and the line at which it is defined.
pub fn definition(unit: Unit<'_, '_>, offset: UnitOffset) -> Option<(String, String, u32)> {
    let entries = std::iter::successors(unit.entry(offset).ok(), |entry| {
        match entry
            .attr_value(gimli::DW_AT_abstract_origin)
            .or(entry.attr_value(gimli::DW_AT_specification))?
        {
            AttributeValue::UnitRef(next) => unit.entry(next).ok(),
            _ => None,
        }
    });
    let entries: Vec<_> = entries.take(MAX_DEPTH).collect();
    let first = |name| entries.iter().find_map(|entry| entry.attr_value(name));
    let AttributeValue::FileIndex(file) = first(gimli::DW_AT_decl_file)? else { return None };
    let file = unit.line_program.as_ref()?.header().file(file)?.path_name();
    let [name, file] = [first(gimli::DW_AT_name)?, file]
        .map(|text| Some(unit.attr_string(text).ok()?.to_string_lossy().into_owned()));
    Some((
        name?,
        file?.rsplit('/').next()?.to_owned(),
        first(gimli::DW_AT_decl_line)?.udata_value()? as u32,
    ))
}

/// `None` in another language.
pub fn qualified_name(unit: Unit<'_, '_>, mut offset: UnitOffset) -> Option<String> {
    let language = unit.entry(unit.header.root_offset()).ok()?.attr_value(gimli::DW_AT_language);
    matches!(language, Some(AttributeValue::Language(language)) if is_cpp(language))
        .then_some(())?;
    let mut parts = Vec::new();
    for _ in 0..MAX_DEPTH {
        offset = declaration(unit, offset)?;
        let entry = unit.entry(offset).ok()?;
        match (entry.tag(), name_of(unit, offset)) {
            (gimli::DW_TAG_compile_unit | gimli::DW_TAG_partial_unit, _) => break,
            (gimli::DW_TAG_lexical_block, _) => {}
            (_, Some(name)) => parts.push(with_usual_types(&name)),
            (gimli::DW_TAG_namespace, None) => parts.push("(anonymous namespace)".into()),
            (_, None) => parts.push(format!("{{lambda#{}}}", ordinal(unit, offset)?)),
        }
        offset = parent(unit, offset)?;
    }
    parts.reverse();
    Some(parts.join("::"))
}
