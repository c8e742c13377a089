//! Metrics: their units, and which of them stand for time, clockticks and instructions.

pub const CPU_TIME: &str = "CPU Time";
pub const ELAPSED_TIME: &str = "Elapsed Time";
pub const CLOCKTICKS: &str = "Clockticks";
pub const CPI_RATE: &str = "CPI Rate";
pub const SAMPLES: &str = "Samples";

/// The unit decides how rows and parts combine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Seconds,
    Count,
    /// From 0 to 100; a weighted mean.
    Percent,
    /// A rate, latency or frequency; a weighted mean.
    Ratio,
    /// Wall-clock seconds; the longest.
    Elapsed,
}

impl Unit {
    pub fn adds(self) -> bool {
        matches!(self, Self::Seconds | Self::Count)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    CpuTime,
    Clockticks,
    Instructions,
}

impl Role {
    /// The metrics that can play this role, best first.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::CpuTime => &[CPU_TIME, "task-clock", "cpu-clock"],
            Self::Clockticks => &[
                CLOCKTICKS,
                "CPU_CLK_UNHALTED.THREAD",
                "CPU_CLK_UNHALTED.CORE",
                "CPU_CLK_UNHALTED.THREAD_P",
                "CPU_CLK_UNHALTED.CORE_P",
                "cycles",
                "cpu-cycles",
            ],
            Self::Instructions => {
                &["Instructions Retired", "INST_RETIRED.ANY", "INST_RETIRED.ANY_P", "instructions"]
            }
        }
    }
}

/// A perf event name taken apart: `cpu_core/cycles:u/` is `cycles` on `cpu_core`, in user mode.
#[derive(Debug, PartialEq, Eq, Clone, Copy)]
pub struct EventName<'a> {
    pub pmu: &'a str,
    pub base: &'a str,
    pub user: bool,
    pub kernel: bool,
}

impl<'a> EventName<'a> {
    pub fn parse(name: &'a str) -> Self {
        let are_modifiers = |text: &str| text.bytes().all(|byte| b"ukhIGHpPSDWeb".contains(&byte));
        let (pmu, event, outer) = name
            .split_once('/')
            .and_then(|(pmu, rest)| rest.rsplit_once('/').map(|(event, outer)| (pmu, event, outer)))
            .filter(|(_, _, outer)| are_modifiers(outer))
            .unwrap_or(("", name, ""));
        let (base, inner) =
            event.rsplit_once(':').filter(|(_, inner)| are_modifiers(inner)).unwrap_or((event, ""));
        let has = |mode| inner.contains(mode) || outer.contains(mode);
        Self { pmu, base, user: has('u') || !has('k'), kernel: has('k') || !has('u') }
    }

    /// Whether the two could have counted the same occurrences.
    pub fn overlaps(&self, other: &Self) -> bool {
        let core_type = |pmu: &str| pmu.starts_with("cpu_");
        let apart = core_type(self.pmu) && core_type(other.pmu) && self.pmu != other.pmu;
        !apart && (self.user && other.user || self.kernel && other.kernel)
    }

    pub fn is_clock(&self) -> bool {
        Role::CpuTime.names().contains(&self.base)
    }
}

/// The hybrid core type that a VTune metric is about, such as `Efficient-core (E-core)`.
pub fn core_type(metric: &str) -> Option<&str> {
    metric.split(':').find(|component| component.ends_with("-core)"))
}

/// The last level of a name such as `Memory Bound:L1 Bound`.
pub fn leaf(metric: &str) -> &str {
    metric.rsplit(':').next().unwrap_or(metric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn event_names_lose_their_pmu_and_modifiers() {
        for name in ["cycles", "cycles:ppp", "cpu/cycles/P", "cpu_core/cycles:u/"] {
            assert_eq!(EventName::parse(name).base, "cycles");
        }
        assert_eq!(EventName::parse("sched:sched_switch").base, "sched:sched_switch");
    }

    #[test]
    fn only_other_modes_and_core_types_do_not_overlap() {
        let overlap = |a, b| EventName::parse(a).overlaps(&EventName::parse(b));
        assert!(overlap("cycles", "cycles:u"));
        assert!(overlap("cycles", "cpu_atom/cycles/"));
        assert!(!overlap("cycles:k", "cycles:u"));
        assert!(!overlap("cpu_core/cycles/", "cpu_atom/cycles/"));
    }
}
