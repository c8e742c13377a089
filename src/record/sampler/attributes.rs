//! The sampler's events, as the kernel is asked for them.

use std::io;

use byteorder::NativeEndian;
use linux_perf_data::AttributeDescription;
use linux_perf_data::linux_perf_event_reader::PerfEventAttr;
use perf_event_open_sys::bindings::{self as kernel, perf_event_attr};

const NANOSECONDS: u64 = 1_000_000_000;
/// A busy core counts about this many of each in one or two seconds. Their periods are fixed, because
/// the kernel approaches a frequency with a burst of samples in every new thread.
const CYCLES: u64 = 6_000_000_000;
const INSTRUCTIONS: u64 = 12_000_000_000;

/// In the order in which records of the same time are read.
///
/// Mappings, samples, switches and waits have separate buffers, so that many records of one kind cannot
/// cause the loss of another kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Mappings, names, and the starts and ends of threads.
    Tracking,
    Clock,
    Cycles,
    Instructions,
    /// A stack at each context switch.
    Waits,
    Switches,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Tracking,
        Self::Clock,
        Self::Cycles,
        Self::Instructions,
        Self::Waits,
        Self::Switches,
    ];
    pub const COUNTERS: [Self; 2] = [Self::Cycles, Self::Instructions];

    pub fn name(self) -> &'static str {
        match self {
            Self::Clock => "cpu-clock",
            Self::Cycles => "cycles",
            Self::Instructions => "instructions",
            Self::Waits => "context-switches",
            Self::Tracking | Self::Switches => "dummy",
        }
    }

    pub fn has_samples(self) -> bool {
        !matches!(self, Self::Tracking | Self::Switches)
    }
}

/// What not every kernel or user has.
#[derive(Default, Clone, Copy)]
pub struct Features {
    pub samples_kernel: bool,
    pub has_build_ids: bool,
    pub counts_losses: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Callers {
    None,
    FramePointers,
    StackCopy { bytes: u32, register_mask: u64 },
}

#[derive(Clone, Copy)]
pub struct Attributes {
    pub features: Features,
    pub callers: Callers,
    pub frequency: u32,
}

impl Attributes {
    /// The event starts when its process calls `exec`, and follows its threads and children.
    pub fn of(&self, kind: Kind) -> perf_event_attr {
        let period = |per_second: u64| per_second / u64::from(self.frequency);
        let (software, hardware) = (kernel::PERF_TYPE_SOFTWARE, kernel::PERF_TYPE_HARDWARE);
        let (source, event, period) = match kind {
            Kind::Clock => (software, kernel::PERF_COUNT_SW_CPU_CLOCK, period(NANOSECONDS)),
            Kind::Cycles => (hardware, kernel::PERF_COUNT_HW_CPU_CYCLES, period(CYCLES) | 1),
            Kind::Instructions => {
                (hardware, kernel::PERF_COUNT_HW_INSTRUCTIONS, period(INSTRUCTIONS) | 1)
            }
            Kind::Waits => (software, kernel::PERF_COUNT_SW_CONTEXT_SWITCHES, 1),
            Kind::Tracking | Kind::Switches => (software, kernel::PERF_COUNT_SW_DUMMY, 0),
        };
        let losses = if self.features.counts_losses { kernel::PERF_FORMAT_LOST } else { 0 };
        let mut attr = perf_event_attr {
            type_: source,
            size: size_of::<perf_event_attr>() as u32,
            config: event.into(),
            sample_type: kernel::PERF_SAMPLE_TID as u64 | kernel::PERF_SAMPLE_TIME as u64,
            read_format: (kernel::PERF_FORMAT_TOTAL_TIME_RUNNING | losses).into(),
            clockid: libc::CLOCK_MONOTONIC,
            ..perf_event_attr::default()
        };
        attr.sample_period = period;
        attr.set_disabled(1);
        attr.set_enable_on_exec(1);
        attr.set_inherit(1);
        attr.set_use_clockid(1);
        attr.set_sample_id_all(1);
        attr.set_exclude_guest(1);
        attr.set_exclude_kernel((!self.features.samples_kernel).into());
        attr.set_exclude_hv((!self.features.samples_kernel).into());
        match kind {
            Kind::Tracking => {
                attr.set_mmap(1);
                attr.set_mmap2(1);
                attr.set_build_id(self.features.has_build_ids.into());
                attr.set_comm(1);
                attr.set_comm_exec(1);
                attr.set_task(1);
            }
            Kind::Switches => attr.set_context_switch(1),
            _ => self.add_sample_fields(&mut attr),
        }
        attr
    }

    /// `batch` relies on this choice of fields.
    fn add_sample_fields(&self, attr: &mut perf_event_attr) {
        let mut fields =
            kernel::PERF_SAMPLE_IDENTIFIER | kernel::PERF_SAMPLE_IP | kernel::PERF_SAMPLE_CPU;
        if self.callers != Callers::None {
            fields |= kernel::PERF_SAMPLE_CALLCHAIN;
            attr.set_exclude_callchain_kernel((!self.features.samples_kernel).into());
        }
        if let Callers::StackCopy { bytes, register_mask } = self.callers {
            fields |= kernel::PERF_SAMPLE_REGS_USER | kernel::PERF_SAMPLE_STACK_USER;
            (attr.sample_regs_user, attr.sample_stack_user) = (register_mask, bytes);
            attr.set_exclude_callchain_user(1);
        }
        attr.sample_type |= fields as u64;
    }

    /// The event as the readers of records know it.
    pub fn description(&self, kind: Kind) -> io::Result<AttributeDescription> {
        let attr = self.of(kind);
        // SAFETY: the kernel's structure is plain numbers without padding.
        let bytes =
            unsafe { std::slice::from_raw_parts((&raw const attr).cast(), size_of_val(&attr)) };
        let (attr, _) = PerfEventAttr::parse::<&[u8], NativeEndian>(bytes)?;
        Ok(AttributeDescription { attr, name: Some(kind.name().to_owned()), event_ids: Vec::new() })
    }
}
