//! The tree of a `.cali` stream, whose nodes are both the attributes and their values.

use foldhash::HashMap;

use super::records::{Origin, OriginKey, Records, whole_number};
use crate::input::error::{InputError, Result};
use crate::input::limits::{NAME_BYTES, ROWS};
use crate::profile::symbol::Symbols;
use crate::profile::table::ROOT;
use crate::readers::cells::per_second;

/// The nodes with lower ids are built in. They are the types and these three attributes.
const BUILT_IN: u64 = 12;
const NAME_ATTRIBUTE: u64 = 8;
const TYPE_ATTRIBUTE: u64 = 9;
const FLAGS_ATTRIBUTE: u64 = 10;
/// `int`, `uint` and `double`.
const NUMERIC_TYPES: [u64; 3] = [1, 2, 5];
const HIDDEN: u32 = 128;
const NESTED: u32 = 256;

/// What a node and its ancestors say together.
#[derive(Clone, Copy)]
pub struct Context {
    pub path: u32,
    pub origin: Origin,
    // These three describe the attributes that are defined below the node.
    flags: u32,
    per_second: Option<f64>,
    is_numeric: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Attribute {
    pub is_numeric: bool,
    pub column: Option<usize>,
    pub origin_key: Option<OriginKey>,
    is_region: bool,
    is_hidden: bool,
}

struct Node {
    attribute_id: u64,
    text: String,
    parent_id: Option<u64>,
    context: Context,
    /// The attribute that this node defines.
    defines: Option<Attribute>,
}

pub struct Nodes {
    by_id: HashMap<u64, Node>,
    text_bytes: usize,
    /// It has an attribute of a version of Caliper that always ends a stream with `globals`.
    pub promises_globals: bool,
}

fn empty_context(is_numeric: bool) -> Context {
    Context { path: ROOT, origin: Origin::default(), flags: 0, per_second: None, is_numeric }
}

fn undefined(noun: &str, id: u64) -> InputError {
    InputError::damaged(format!("the {noun} {id} is not defined"))
}

impl Nodes {
    pub fn new() -> Self {
        let built_in = (0..BUILT_IN).map(|id| {
            let is_attribute = [NAME_ATTRIBUTE, TYPE_ATTRIBUTE, FLAGS_ATTRIBUTE].contains(&id);
            let defines =
                is_attribute.then_some(Attribute { is_hidden: true, ..Attribute::default() });
            let context = empty_context(NUMERIC_TYPES.contains(&id));
            (
                id,
                Node {
                    attribute_id: TYPE_ATTRIBUTE,
                    text: String::new(),
                    parent_id: None,
                    context,
                    defines,
                },
            )
        });
        Self { by_id: built_in.collect(), text_bytes: 0, promises_globals: false }
    }

    fn node(&self, id: u64) -> Result<&Node> {
        self.by_id.get(&id).ok_or_else(|| undefined("node", id))
    }

    pub fn has(&self, id: u64) -> bool {
        id >= BUILT_IN && self.by_id.contains_key(&id)
    }

    pub fn context(&self, id: u64) -> Result<&Context> {
        self.node(id).map(|node| &node.context)
    }

    pub fn attribute(&self, id: u64) -> Result<Attribute> {
        self.by_id.get(&id).and_then(|node| node.defines).ok_or_else(|| undefined("attribute", id))
    }

    /// The attribute's name, unless it is hidden.
    pub fn name(&self, id: u64) -> Result<Option<&str>> {
        Ok((!self.attribute(id)?.is_hidden).then_some(&self.node(id)?.text))
    }

    /// The attribute and the value of a node and of each of its ancestors.
    pub fn ancestry(&self, id: u64) -> Result<impl Iterator<Item = (u64, &str)>> {
        let nodes =
            std::iter::successors(Some(self.node(id)?), |node| self.by_id.get(&node.parent_id?));
        Ok(nodes.map(|node| (node.attribute_id, node.text.as_str())))
    }

    pub fn add(
        &mut self,
        [id, attribute_id]: [u64; 2],
        text: String,
        parent_id: Option<u64>,
        records: &mut Records,
        symbols: &mut Symbols,
    ) -> Result<()> {
        if id < BUILT_IN {
            return Ok(());
        }
        let mut context =
            parent_id.map_or(Ok(empty_context(false)), |id| self.context(id).copied())?;
        let (attribute, mut defines) = (self.attribute(attribute_id)?, None);
        if attribute_id == FLAGS_ATTRIBUTE {
            context.flags = whole_number(&text)?;
        } else if attribute_id == NAME_ATTRIBUTE {
            let is_hidden = context.flags & HIDDEN != 0;
            defines = Some(Attribute {
                is_numeric: context.is_numeric,
                column: if is_hidden { None } else { records.column(&text, context.per_second)? },
                origin_key: OriginKey::named(&text),
                is_region: context.flags & NESTED != 0 && !is_hidden,
                is_hidden,
            });
            self.promises_globals |= ["attribute.alias", "cali.caliper.version"].contains(&&*text);
        } else if attribute.is_region {
            context.path = records.path(context.path, symbols.number_by_name(&text)?)?;
        } else if let Some(key) = attribute.origin_key {
            context.origin.set(key, &text)?;
        } else if self.node(attribute_id)?.text == "attribute.unit" {
            context.per_second = per_second(&text);
        }
        self.text_bytes += text.len();
        NAME_BYTES.check(self.text_bytes)?;
        self.by_id.insert(id, Node { attribute_id, text, parent_id, context, defines });
        ROWS.check(self.by_id.len())
    }
}
