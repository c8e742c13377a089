//! The next steps that name a flag for which the page has a control.

use crate::answer::conclusion::Step;

pub const PER_INSTANCE: Step = Step {
    in_command: "--per instance shows the instances that changed",
    on_page: "see \"Instance by instance\" under Compare",
};
pub const CHOOSE_CLOCK: Step = Step {
    in_command: "choose the time that matters to you with --metric",
    on_page: "go by the ratio of the clock that matters to you",
};
pub const TEST_LESS: Step = Step {
    in_command: "add more instances, or make fewer tests with --function and --feature",
    on_page: "add more instances",
};
