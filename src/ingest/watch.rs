//! Loads files as they stop changing. It polls, because no other way sees writes from other hosts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::command::{discover, load};
use super::event::{Event, Observer};
use super::fingerprint::FileFingerprint;
use super::inference::Inference;
use super::request::Request;
use super::search::Found;
use crate::store::Store;
use crate::store::database::Database;

type Fingerprints = HashMap<PathBuf, String>;

pub fn watch(
    database: &Database,
    request: &Request,
    interval: Duration,
    stop: &AtomicBool,
    observe: Observer<'_>,
) -> Result<()> {
    // A database that cannot be used is refused now, and not when the first job ends.
    Store::open(database)?.commit()?;
    let mut should_stop = || stop.load(Ordering::Relaxed);
    let (mut previous, mut handled) = (Fingerprints::new(), Fingerprints::new());
    let mut inference = Inference::default();
    while !should_stop() {
        let mut found = Found { skipped: 0, ..discover(request, &database.path, &mut inference) };
        let (mut current, mut ready) = (Fingerprints::new(), Fingerprints::new());
        let mut is_ready = |path: &Path, state: &String| {
            current.insert(path.to_owned(), state.clone());
            let is_ready = previous.get(path) == Some(state) && handled.get(path) != Some(state);
            is_ready && ready.insert(path.to_owned(), state.clone()).is_none()
        };
        // More folders can show that the earlier files belong to other runs.
        found.candidates.retain(|file| {
            is_ready(&file.path, &format!("{:?} {}", file.fingerprint.current, file.run_part))
        });
        let mut is_table_ready = |path: &Path| {
            let state = path.metadata().map(|file| FileFingerprint::of_file(&file).current);
            state.is_ok_and(|state| is_ready(path, &format!("{state:?}")))
        };
        found.feature_tables.retain(|(path, _)| is_table_ready(path));
        found.run_table.take_if(|path| !is_table_ready(path));
        // The folder to watch may be made by the first job.
        found.unreadable.retain(|(path, error)| {
            path.try_exists().unwrap_or(true) && is_ready(path, &error.to_string())
        });
        previous = current;
        if !ready.is_empty() {
            match load(database, request, found, &mut should_stop, observe) {
                Ok(()) => handled.extend(ready),
                // A lock or a full disk may be temporary, and the campaign goes on for hours.
                Err(error) => observe(Event::WillRetry(&database.explain(error))),
            }
        }
        let polled = Instant::now();
        while polled.elapsed() < interval && !should_stop() {
            std::thread::sleep(interval.min(Duration::from_millis(50)));
        }
    }
    Ok(())
}
