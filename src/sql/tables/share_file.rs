//! All shares of a campaign, sorted by group. Those of a large campaign are kept in a temporary file.

use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::{Result, anyhow};
use foldhash::HashMap;
use tempfile::SpooledTempFile;

use crate::analysis::shares::ranking::{Ranking, each_usage};
use crate::analysis::shares::usage::Share;
use crate::analysis::source::Source;

/// The file stays in memory up to this size, which is about 1.6 million shares.
const MAX_BYTES_IN_MEMORY: usize = 32 << 20;
/// How many shares are sorted at once.
const BATCH_SHARES: usize = 500_000;

pub struct ShareFile {
    file: SpooledTempFile,
    /// For each group, the start and the length of its bytes in every batch that has it.
    pieces: HashMap<u32, Vec<(u64, usize)>>,
}

impl ShareFile {
    pub fn of(source: &Source, ranking: &Ranking) -> Result<Self> {
        let (mut file, mut batch) = (Self::new(MAX_BYTES_IN_MEMORY), Vec::new());
        let groups = ranking.hottest(usize::MAX);
        each_usage(source, ranking, &groups, |column, position, usage| {
            batch.push(Share::new(&ranking.instances, groups[column], position, usage));
            if batch.len() < BATCH_SHARES { Ok(()) } else { file.append(&mut batch) }
        })?;
        file.append(&mut batch)?;
        Ok(file)
    }

    fn new(max_bytes_in_memory: usize) -> Self {
        Self { file: SpooledTempFile::new(max_bytes_in_memory), pieces: HashMap::default() }
    }

    /// Empties `batch`.
    fn append(&mut self, batch: &mut Vec<Share>) -> Result<()> {
        let (start, mut bytes) = (self.file.seek(SeekFrom::End(0))?, Vec::new());
        batch.sort_by_key(|share| share.group);
        for shares in batch.chunk_by(|a, b| a.group == b.group) {
            let offset = bytes.len();
            bytes = postcard::to_extend(shares, bytes)?;
            let piece = (start + offset as u64, bytes.len() - offset);
            self.pieces.entry(shares[0].group).or_default().push(piece);
        }
        batch.clear();
        self.file.write_all(&bytes).map_err(|cause| {
            let fix = "set TMPDIR to a folder with room for them";
            anyhow!("cannot keep the shares in a temporary file\n  cause: {cause}\n  fix: {fix}")
        })
    }

    /// In the order in which they were appended.
    pub fn of_group(&mut self, group: u32) -> Result<Vec<Share>> {
        let (mut shares, mut bytes) = (Vec::new(), Vec::new());
        for &(start, length) in self.pieces.get(&group).into_iter().flatten() {
            bytes.resize(length, 0);
            self.file.seek(SeekFrom::Start(start))?;
            self.file.read_exact(&mut bytes)?;
            shares.extend(postcard::from_bytes::<Vec<Share>>(&bytes)?);
        }
        Ok(shares)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_group_has_its_shares_of_every_batch_in_memory_and_on_disk() {
        let share = |(group, instance, share): &(u32, u32, f64)| {
            let fields =
                json!({"group": group, "instance": instance, "share": share, "seconds": 1});
            serde_json::from_value(fields).unwrap()
        };
        for (max_bytes_in_memory, is_on_disk) in [(1000, false), (70, true)] {
            let mut file = ShareFile::new(max_bytes_in_memory);
            let batches = [
                [(7, 0, 0.25), (3, 0, 0.75), (7, 1, 0.5)],
                [(9, 1, 0.5), (7, 2, 0.1), (3, 2, 0.9)],
            ];
            for batch in batches {
                file.append(&mut batch.iter().map(share).collect()).unwrap();
            }
            assert_eq!(file.file.is_rolled(), is_on_disk);
            let mut read = |group| {
                let shares = file.of_group(group).unwrap();
                shares.iter().map(|share| (share.instance, share.share)).collect_vec()
            };
            assert_eq!(read(7), [(0, 0.25), (1, 0.5), (2, 0.1)]);
            assert_eq!(read(3), [(0, 0.75), (2, 0.9)]);
            assert_eq!(read(9), [(1, 0.5)]);
            assert_eq!(read(4), []);
        }
    }
}
