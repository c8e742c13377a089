//! Numbers the pairs of an origin and a call path that have values.

use foldhash::HashMap;

#[derive(Default)]
pub struct Cells {
    /// An origin's position and a call path, which is `ROOT` outside all regions.
    pub keys: Vec<(u32, u32)>,
    /// By call path, with `ROOT` first. It finds any cell as long as each origin's records come together.
    latest_of_path: Vec<Option<u32>>,
    has_mixed_origins: bool,
    /// By origin and call path, the first `indexed` cells. Most files never need this.
    index: Vec<HashMap<u32, u32>>,
    indexed: usize,
}

impl Cells {
    /// The cell's number, which is the next if it is new. Origins are numbered as they first appear.
    pub fn number(&mut self, origin: u32, path: u32) -> usize {
        self.has_mixed_origins |= self.keys.last().is_some_and(|(latest, _)| *latest > origin);
        let slot = path.wrapping_add(1) as usize;
        if slot >= self.latest_of_path.len() {
            self.latest_of_path.resize(slot + 1, None);
        }
        let known = match self.has_mixed_origins {
            true => self.find(origin, path),
            false => self.latest_of_path[slot]
                .map(|cell| cell as usize)
                .filter(|cell| self.keys[*cell].0 == origin),
        };
        known.unwrap_or_else(|| {
            self.latest_of_path[slot] = Some(self.keys.len() as u32);
            self.keys.push((origin, path));
            self.keys.len() - 1
        })
    }

    pub fn find(&mut self, origin: u32, path: u32) -> Option<usize> {
        for (cell, &(origin, path)) in self.keys.iter().enumerate().skip(self.indexed) {
            self.index.resize_with(self.index.len().max(origin as usize + 1), HashMap::default);
            self.index[origin as usize].insert(path, cell as u32);
        }
        self.indexed = self.keys.len();
        Some(*self.index.get(origin as usize)?.get(&path)? as usize)
    }
}

#[test]
fn an_origin_that_comes_back_finds_its_cells() {
    use crate::profile::table::ROOT;
    let mut cells = Cells::default();
    let keys = [(0, 5), (0, ROOT), (0, 5), (1, 5), (1, 5), (0, 5), (0, 2), (1, 5), (1, ROOT)];
    assert_eq!(keys.map(|(origin, path)| cells.number(origin, path)), [0, 1, 0, 2, 2, 0, 3, 2, 4]);
}
