//! What the comparisons, and the figures on one clock, are made from.

use super::asked::Priority;
use super::request::Request;
use super::subsets::Subset;
use crate::analysis::selection::Selection;
use crate::sql::fields::Field;

#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub selection: &'c Selection,
    pub request: &'c Request,
    pub fields: &'c [Field],
    pub subsets: &'c [Subset],
    /// Whether the page opens on this clock. The metric of any other is not one that the user named.
    pub is_first: bool,
}

impl Context<'_> {
    /// Of a question that has `priority` on the first clock.
    pub fn priority(&self, priority: Priority) -> Priority {
        if self.is_first { priority } else { Priority::Extra }
    }
}
