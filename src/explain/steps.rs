//! The next steps that name a flag for which the page has a control. `page/hints.rs` has its words for each.

pub const PER_INSTANCE: &str = "--per instance shows the instances that changed";
pub const CHOOSE_CLOCK: &str = "choose the time that matters to you with --metric";
pub const TEST_LESS: &str = "add more instances, or make fewer tests with --function and --feature";
