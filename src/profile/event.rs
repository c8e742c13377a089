//! The names of events, and which metrics stand for time, clockticks and instructions.

use super::metric::{CLOCKTICKS, CPU_TIME, INSTRUCTIONS};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    CpuTime,
    Clockticks,
    Instructions,
}

/// The metrics that play each role, best first, in any letter case.
const ROLES: &[(&str, Role)] = &[
    // VTune's columns
    (CPU_TIME, Role::CpuTime),
    (CLOCKTICKS, Role::Clockticks),
    (INSTRUCTIONS, Role::Instructions),
    // Intel
    ("CPU_CLK_UNHALTED.THREAD", Role::Clockticks),
    ("CPU_CLK_UNHALTED.CORE", Role::Clockticks),
    ("CPU_CLK_UNHALTED.THREAD_P", Role::Clockticks),
    ("CPU_CLK_UNHALTED.CORE_P", Role::Clockticks),
    ("INST_RETIRED.ANY", Role::Instructions),
    ("INST_RETIRED.ANY_P", Role::Instructions),
    // perf, on any processor
    ("task-clock", Role::CpuTime),
    ("cpu-clock", Role::CpuTime),
    ("cycles", Role::Clockticks),
    ("cpu-cycles", Role::Clockticks),
    ("instructions", Role::Instructions),
    // Arm
    ("cpu_cycles", Role::Clockticks),
    ("inst_retired", Role::Instructions),
    // AMD
    ("ls_not_halted_cyc", Role::Clockticks),
    ("ex_ret_instr", Role::Instructions),
    // POWER
    ("PM_RUN_CYC", Role::Clockticks),
    ("PM_CYC", Role::Clockticks),
    ("PM_RUN_INST_CMPL", Role::Instructions),
    ("PM_INST_CMPL", Role::Instructions),
    // AMD uProf
    ("CYCLES_NOT_IN_HALT", Role::Clockticks),
    ("RETIRED_INST", Role::Instructions),
    // Valgrind
    ("Ir", Role::Instructions),
];

/// PMUs that count on every core, and the starts of those that count on one type of core. Any other
/// is outside the cores, so its `cycles` are no clockticks.
const PMUS_OF_ALL_CORES: [&str; 5] = ["", "cpu", "software", "default_core", "cpum_cf"];
const PMUS_OF_A_CORE_TYPE: [&str; 5] = ["cpu_", "armv7", "armv8", "armv9", "apple_"];

/// Terms that say how an event is sampled. Any other, such as `cmask`, changes what it counts.
const SAMPLING_TERMS: &[&str] = &[
    "period",
    "freq",
    "sa",
    "call-graph",
    "stack-size",
    "max-stack",
    "branch_type",
    "time",
    "inherit",
    "no-inherit",
    "overwrite",
    "no-overwrite",
    "percore",
    "name",
    "metric-id",
    "aux-output",
    "aux-sample-size",
    "long",
];

impl Role {
    /// VTune's name for it.
    pub fn name(self) -> &'static str {
        ROLES[self as usize].0
    }

    /// perf's name for it.
    pub fn generic_event(self) -> &'static str {
        ["task-clock", "cycles", "instructions"][self as usize]
    }
}

/// A metric's role, and its place among those that can play it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankedRole {
    pub role: Role,
    pub rank: usize,
}

fn listed(event: &str) -> Option<RankedRole> {
    let rank = ROLES.iter().position(|(name, _)| name.eq_ignore_ascii_case(event))?;
    Some(RankedRole { role: ROLES[rank].1, rank })
}

/// A name taken apart: `cpu_core/cycles,period=9/u` is `cycles` on `cpu_core`, in user mode.
#[derive(Debug, Default, PartialEq, Eq, Clone, Copy)]
pub struct EventName<'a> {
    pub pmu: &'a str,
    /// Empty for an event that is given by its code.
    pub event: &'a str,
    /// Whether a term narrows what is counted.
    pub is_filtered: bool,
    pub user: bool,
    pub kernel: bool,
    /// Whether it counts only in virtual machines, or only outside them.
    pub guest: bool,
    pub host: bool,
}

impl<'a> EventName<'a> {
    pub fn parse(name: &'a str) -> Self {
        let mut own = Self { event: name, ..Self::default() };
        if let Some((first, rest)) = name.split_once('/')
            && let Some((inside, modifiers)) = rest.rsplit_once('/')
            && !first.contains([':', ' '])
            && own.take_modifiers(modifiers.trim_start_matches(':'))
        {
            // Terms may follow an event, as in `cycles/period=9/`, or a PMU.
            let follows_event = listed(first).is_some()
                || (!first.starts_with("cpu") && inside.split(',').all(is_sampling_term));
            (own.pmu, own.event) = if follows_event { ("", first) } else { (first, "") };
            for term in inside.split(',').filter(|term| !is_sampling_term(term)) {
                let event = term.strip_prefix("event=").unwrap_or(term);
                let is_name = event.starts_with(char::is_alphabetic) && !event.contains('=');
                match own.event.is_empty() && is_name {
                    true => own.event = event,
                    false => own.is_filtered = true,
                }
            }
        }
        while let Some((event, last)) = own.event.rsplit_once(':')
            && (last.starts_with("sa=") || own.take_modifiers(last))
        {
            own.event = event;
        }
        if !own.user && !own.kernel {
            (own.user, own.kernel) = (true, true);
        }
        own
    }

    /// Whether `text` is modifiers, in perf's spelling or in VTune's.
    fn take_modifiers(&mut self, text: &str) -> bool {
        let letters = match text {
            "USR" => "u",
            "SUP" | "OS" => "k",
            _ if text.bytes().all(|byte| b"ukhIGHpPSDWebR".contains(&byte)) => text,
            _ => return false,
        };
        self.user |= letters.contains('u');
        self.kernel |= letters.contains('k');
        self.guest |= letters.contains('G');
        self.host |= letters.contains('H');
        true
    }

    /// Its PMU, if that counts on one type of core.
    pub fn core_type(&self) -> Option<&'a str> {
        PMUS_OF_A_CORE_TYPE.iter().any(|start| self.pmu.starts_with(start)).then_some(self.pmu)
    }

    pub fn role(&self) -> Option<RankedRole> {
        let is_of_cores = || PMUS_OF_ALL_CORES.contains(&self.pmu) || self.core_type().is_some();
        listed(self.event).filter(|_| !self.is_filtered && is_of_cores())
    }

    pub fn is_clock(&self) -> bool {
        self.role().is_some_and(|own| own.role == Role::CpuTime)
    }

    /// The modifier that gives its mode, such as `:u`.
    pub fn mode(&self) -> &'static str {
        match (self.user, self.kernel) {
            (true, false) => ":u",
            (false, true) => ":k",
            _ => "",
        }
    }
}

fn is_sampling_term(term: &str) -> bool {
    SAMPLING_TERMS.contains(&term.split('=').next().unwrap_or(term))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role(name: &str) -> Option<Role> {
        EventName::parse(name).role().map(|own| own.role)
    }

    #[test]
    fn every_spelling_of_the_cores_cycles_is_clockticks() {
        let spellings = "cycles:ppp cpu/cycles/P cpu_core/cycles:u/ cycles/period=9,call-graph=no/u \
            cpu_cycles/no-inherit/ armv8_cortex_a55/cpu_cycles,freq=99/k cpu/event=cycles/ \
            apple_icestorm_pmu/cycles/ pm_run_cyc:u CPU_CLK_UNHALTED.THREAD:sa=2000003:USR";
        for name in spellings.split(' ') {
            assert_eq!(role(name), Some(Role::Clockticks), "{name}");
        }
    }

    #[test]
    fn other_cycles_are_not() {
        let others = "arm_dsu_0/cycles/ cpu/cycles,cmask=1/ cycles/in_tx=1/ cpu/event=0x3c/ ref-cycles \
            Samples:cpu/cycles/u Clockticks:Idle cpu/period=9/";
        for name in others.split(' ') {
            assert_eq!(role(name), None, "{name}");
        }
    }

    #[test]
    fn an_event_without_a_role_loses_its_pmu_terms_and_modifiers_too() {
        for name in ["cache-misses:upp", "cache-misses/period=9/u", "cpu_atom/cache-misses/u"] {
            let parsed = EventName::parse(name);
            assert_eq!((parsed.event, parsed.mode()), ("cache-misses", ":u"));
        }
        assert_eq!(EventName::parse("sched:sched_switch").event, "sched:sched_switch");
    }
}
