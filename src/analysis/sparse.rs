//! Accumulates values for a few of many small integer keys, without hashing.

#[derive(Default)]
pub struct SparseMap<T> {
    /// One more than each key's position in `entries`, or 0.
    positions: Vec<u32>,
    entries: Vec<(u32, T)>,
}

impl<T: Default> SparseMap<T> {
    #[inline(always)]
    pub fn entry(&mut self, key: u32) -> &mut T {
        if key as usize >= self.positions.len() {
            self.make_room_for(key);
        }
        let position = &mut self.positions[key as usize];
        if *position == 0 {
            self.entries.push((key, T::default()));
            *position = self.entries.len() as u32;
        }
        &mut self.entries[*position as usize - 1].1
    }

    #[cold]
    fn make_room_for(&mut self, key: u32) {
        self.positions.resize(key as usize + 1, 0);
    }

    pub fn get(&self, key: u32) -> Option<&T> {
        let position = self.positions.get(key as usize)?.checked_sub(1)?;
        Some(&self.entries[position as usize].1)
    }

    /// In the order that the keys first came.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.entries.iter().map(|(key, value)| (*key, value))
    }

    pub fn into_entries(self) -> impl Iterator<Item = (u32, T)> {
        self.entries.into_iter()
    }

    pub fn clear(&mut self) {
        self.entries.drain(..).for_each(|(key, _)| self.positions[key as usize] = 0);
    }
}

impl SparseMap<f64> {
    pub fn value(&self, key: u32) -> f64 {
        self.get(key).copied().unwrap_or(0.0)
    }
}
