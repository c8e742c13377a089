//! Cleans up when a signal ends the process, which runs no destructor.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

/// After this time, the process ends even if a [`Delay`] is still held.
const LONGEST_DELAY: Duration = Duration::from_secs(5);

static PATHS_TO_REMOVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static DELAYS: AtomicUsize = AtomicUsize::new(0);
/// The signal that is ending the process, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// From now on, a signal ends the process only after the clean-up.
pub fn watch_signals() {
    static WATCH: Once = Once::new();
    #[cfg(unix)]
    WATCH.call_once(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new(heeded_signals()) else { return };
        std::thread::spawn(move || {
            for signal in signals.forever() {
                SIGNAL.store(signal, Ordering::SeqCst);
                if DELAYS.load(Ordering::SeqCst) > 0 {
                    std::thread::sleep(LONGEST_DELAY);
                }
                end_process();
            }
        });
    });
}

/// Whether a signal has come, so that every [`Delay`] should be dropped soon.
pub fn is_pending() -> bool {
    SIGNAL.load(Ordering::SeqCst) != 0
}

/// While it lives, a signal does not end the process. Its holder has work to undo first.
pub struct Delay(());

impl Delay {
    pub fn start() -> Self {
        DELAYS.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        if DELAYS.fetch_sub(1, Ordering::SeqCst) == 1 && is_pending() {
            end_process();
        }
    }
}

/// Has the file or folder that `make` gives removed when a signal ends the process.
pub fn removed_on_signal<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    watch_signals();
    // A signal that comes in between waits for the lock.
    let mut paths = paths_to_remove();
    make().inspect(|made| paths.push(made.as_ref().to_owned()))
}

/// The signals with which users, terminals and schedulers end a process, except those that the parent
/// process has set to be ignored, as `nohup` does for a hang-up.
#[cfg(unix)]
pub fn heeded_signals() -> impl Iterator<Item = i32> {
    use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    let is_heeded = |signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and a call without a new action only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(*signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        }
    };
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU]
        .into_iter()
        .filter(is_heeded)
}

fn paths_to_remove() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS_TO_REMOVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn end_process() {
    let paths = paths_to_remove();
    for path in paths.iter() {
        // SQLite may make a journal in the folder while it is being emptied.
        (0..10).find(|_| {
            std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path)).is_ok()
        });
    }
    drop(signal_hook::low_level::emulate_default_handler(SIGNAL.load(Ordering::SeqCst)));
}
