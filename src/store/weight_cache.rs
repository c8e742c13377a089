//! Keeps the weights that a snapshot has read, because most questions go over them more than once.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::ranking::Weights;

/// For all snapshots together, since a page has several at once.
const MAX_BYTES: usize = 16 << 20;

static BYTES_OF_PROCESS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct WeightCache {
    by_run: foldhash::HashMap<i64, Weights>,
    bytes: usize,
}

impl WeightCache {
    pub fn get(&self, run_id: i64) -> Option<Weights> {
        self.by_run.get(&run_id).cloned()
    }

    /// Keeps them if there is room.
    pub fn offer(&mut self, run_id: i64, weights: &Weights) {
        if BYTES_OF_PROCESS.load(Ordering::Relaxed) < MAX_BYTES {
            let bytes = weights.as_stored().len();
            BYTES_OF_PROCESS.fetch_add(bytes, Ordering::Relaxed);
            self.bytes += bytes;
            self.by_run.insert(run_id, weights.clone());
        }
    }
}

impl Drop for WeightCache {
    fn drop(&mut self) {
        BYTES_OF_PROCESS.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
