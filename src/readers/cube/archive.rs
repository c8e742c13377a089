//! The members of a tar archive. CubeW 4.8 writes wrong checksums, so they are not checked.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Take};
use std::path::Path;

use tar::Header;

use crate::input::error::{InputError, Result, damaged_if};
use crate::input::limits::{REPORT_BYTES, ROWS};

const BLOCK_BYTES: usize = 512;
const BUFFER_BYTES: usize = 1 << 16;

pub type Member<'a> = BufReader<Take<&'a File>>;

/// The name of the member that `block` describes, without its folders.
fn member_name(block: &[u8]) -> String {
    let path = Header::from_byte_slice(block).path_bytes();
    String::from_utf8_lossy(path.rsplit(|byte| *byte == b'/').next().unwrap_or_default()).into()
}

/// The names of the members whose headers are in these first bytes of a file.
pub fn first_names(start: &[u8]) -> impl Iterator<Item = String> {
    let is_header = |block: &&[u8]| block[257..].starts_with(b"ustar");
    let blocks = start.chunks_exact(BLOCK_BYTES);
    let is_archive = blocks.clone().next().is_some_and(|first| is_header(&first));
    blocks.take_while(move |_| is_archive).filter(is_header).map(member_name)
}

pub struct Archive {
    file: File,
    /// The offset and the size of each, by name.
    members: HashMap<String, (u64, u64)>,
}

impl Archive {
    /// The members are not read in their order. So unless `path` has the same bytes as `input`, that
    /// is first copied to a temporary file.
    pub fn open(input: &mut dyn Read, path: Option<&Path>) -> Result<Self> {
        let mut file = path.map_or_else(tempfile::tempfile, File::open)?;
        if path.is_none() {
            io::copy(&mut input.take(REPORT_BYTES.max + 1), &mut file)?;
        }
        let (length, mut members, mut offset) = (file.metadata()?.len(), HashMap::new(), 0);
        REPORT_BYTES.check(length as usize)?;
        while offset < length {
            let mut block = [0; BLOCK_BYTES];
            file.seek(SeekFrom::Start(offset))?;
            let is_whole = file.read_exact(&mut block).is_ok();
            damaged_if(!is_whole, "the archive ends within a header")?;
            if block == [0; BLOCK_BYTES] {
                break;
            }
            let (header, name) = (Header::from_byte_slice(&block), member_name(&block));
            let size = header.entry_size().map_err(InputError::damaged)?;
            offset += BLOCK_BYTES as u64;
            damaged_if(size > length - offset, "the archive ends within a member")?;
            if header.entry_type().is_file() && members.insert(name, (offset, size)).is_some() {
                return Err(InputError::new(
                    "the archive has two members of one name",
                    "it holds several profiles",
                    "unpack it, and load each profile.cubex",
                ));
            }
            ROWS.check(members.len())?;
            offset += size.next_multiple_of(BLOCK_BYTES as u64);
        }
        Ok(Self { file, members })
    }

    pub fn has(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    pub fn member(&mut self, name: &str) -> Result<Member<'_>> {
        let missing = || InputError::damaged(format!("the archive has no {name}"));
        let (offset, size) = *self.members.get(name).ok_or_else(missing)?;
        self.file.seek(SeekFrom::Start(offset))?;
        Ok(BufReader::with_capacity(BUFFER_BYTES, (&self.file).take(size)))
    }
}
