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
    // PAPI
    ("PAPI_TOT_CYC", Role::Clockticks),
    ("PAPI_TOT_INS", Role::Instructions),
    // Valgrind
    ("Ir", Role::Instructions),
];

/// The PMUs that count on every core, and the name prefixes of PMUs that count on one type of core.
/// Any other PMU is outside the cores (uncore), so its `cycles` are not clockticks.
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

/// A metric's role, and its position in [`ROLES`]. A lower rank is preferred.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankedRole {
    pub role: Role,
    pub rank: usize,
}

fn role_of(event: &str) -> Option<RankedRole> {
    let rank = ROLES.iter().position(|(name, _)| name.eq_ignore_ascii_case(event))?;
    Some(RankedRole { role: ROLES[rank].1, rank })
}

/// A parsed event name: `cpu_core/cycles,period=9/u` is `cycles` on `cpu_core`, in user mode.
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
        let mut parsed = Self { event: name, ..Self::default() };
        if let Some((prefix, rest)) = name.split_once('/')
            && let Some((terms, modifiers)) = rest.rsplit_once('/')
            && !prefix.contains([':', ' '])
            && parsed.take_modifiers(modifiers.trim_start_matches(':'))
        {
            parsed.take_terms(prefix, terms);
        }
        while let Some((event, suffix)) = parsed.event.rsplit_once(':')
            && (suffix.starts_with("sa=") || parsed.take_modifiers(suffix))
        {
            parsed.event = event;
        }
        if !parsed.user && !parsed.kernel {
            (parsed.user, parsed.kernel) = (true, true);
        }
        parsed
    }

    /// Reads `prefix/terms/`, where the prefix is a PMU, or an event as in `cycles/period=9/`.
    fn take_terms(&mut self, prefix: &'a str, terms: &'a str) {
        let is_event = role_of(prefix).is_some()
            || (!prefix.starts_with("cpu") && terms.split(',').all(is_sampling_term));
        (self.pmu, self.event) = if is_event { ("", prefix) } else { (prefix, "") };
        for term in terms.split(',').filter(|term| !is_sampling_term(term)) {
            let event = term.strip_prefix("event=").unwrap_or(term);
            let is_name = event.starts_with(char::is_alphabetic) && !event.contains('=');
            match self.event.is_empty() && is_name {
                true => self.event = event,
                false => self.is_filtered = true,
            }
        }
    }

    /// Applies `text` and returns true if it consists of modifiers, in perf's or VTune's spelling.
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
        role_of(self.event).filter(|_| !self.is_filtered && is_of_cores())
    }

    pub fn is_clock(&self) -> bool {
        self.role().is_some_and(|ranked| ranked.role == Role::CpuTime)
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
        EventName::parse(name).role().map(|ranked| ranked.role)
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
