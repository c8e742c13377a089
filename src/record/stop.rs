//! Tells all runs to stop: on a signal, on an error, and when this process dies.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::shutdown::heeded_signals;

/// Every watcher holds the reading end of one pipe, and stops when a byte arrives or the pipe
/// closes. The kernel closes it even after SIGKILL.
pub struct Stop {
    reader: PipeReader,
    writer: PipeWriter,
    is_requested: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

impl Stop {
    pub fn unsignalled() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        Ok(Self { reader, writer, is_requested: Arc::default(), signal: Arc::default() })
    }

    pub fn on_signals() -> io::Result<Self> {
        let stop = Self::unsignalled()?;
        // A second Ctrl-C ends this process at once. Slurm may send its SIGTERM twice.
        signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&stop.is_requested))?;
        for signal in heeded_signals().chain([SIGINT, SIGTERM]).unique() {
            signal_hook::flag::register_usize(signal, Arc::clone(&stop.signal), signal as usize)?;
            signal_hook::flag::register(signal, Arc::clone(&stop.is_requested))?;
            signal_hook::low_level::pipe::register(signal, stop.writer.try_clone()?)?;
        }
        Ok(stop)
    }

    pub fn request(&self) {
        if !self.is_requested.swap(true, Ordering::SeqCst) {
            drop((&self.writer).write(b"x"));
        }
    }

    pub fn is_requested(&self) -> bool {
        self.is_requested.load(Ordering::SeqCst)
    }

    /// The signal that requested the stop, if any.
    pub fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::SeqCst) as i32).filter(|signal| *signal != 0)
    }

    pub fn pipe(&self) -> io::Result<PipeReader> {
        self.reader.try_clone()
    }
}
