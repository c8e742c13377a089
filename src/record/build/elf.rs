//! What an ELF file asks of the dynamic loader.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use object::elf::{
    DT_NEEDED, DT_NULL, DT_RPATH, DT_RUNPATH, DT_STRTAB, FileHeader32, FileHeader64, PT_LOAD,
};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};

use crate::command_line::os_text::pack_bytes;

pub const MAGIC: &[u8] = b"\x7fELF";
/// No name or dynamic section of a sound file is longer.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Elf {
    /// Whether it has 64 bits, and the processor. The loader passes over a library for others.
    pub target: (bool, u16),
    pub needed: Vec<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
}

impl Elf {
    /// None for any other file, and for a damaged one.
    pub fn read(path: &Path) -> Option<Self> {
        let file = path.is_file().then(|| File::open(path).ok())??;
        Self::read_as::<FileHeader64<_>>(&file).or_else(|| Self::read_as::<FileHeader32<_>>(&file))
    }

    /// It goes by the segments, as the loader does, since a file need not have sections.
    fn read_as<Header: FileHeader<Endian = Endianness>>(file: &File) -> Option<Self> {
        let data = &ReadCache::new(file);
        let header = Header::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let mut elf =
            Self { target: (header.is_type_64(), header.e_machine(endian).0), ..Self::default() };
        let segments = header.program_headers(endian, data).ok()?;
        let mut small = segments.iter().filter(|segment| segment.file_range(endian).1 <= MAX_BYTES);
        let Some(entries) = small.find_map(|segment| segment.dynamic(endian, data).transpose())
        else {
            return Some(elf);
        };
        let entries = entries.ok()?.iter().map(|entry| (entry.tag(endian), entry.val(endian)));
        let entries = entries.take_while(|(tag, _)| *tag != DT_NULL);
        let (_, address) = entries.clone().find(|(tag, _)| *tag == DT_STRTAB)?;
        let strings =
            segments.iter().filter(|load| load.p_type(endian) == PT_LOAD).find_map(|load| {
                let (offset, size) = load.file_range(endian);
                let within = address.checked_sub(load.p_vaddr(endian).into())?;
                offset.checked_add(within).filter(|_| within < size)
            })?;
        // `ReadCache` reads no string over 4 kB, and a search path may be longer.
        let text = |offset: u64| {
            let (mut reader, mut text) = (BufReader::with_capacity(256, file), Vec::new());
            reader.seek(SeekFrom::Start(strings.checked_add(offset)?)).ok()?;
            reader.take(MAX_BYTES).read_until(0, &mut text).ok()?;
            Some(pack_bytes(text.strip_suffix(b"\0")?))
        };
        for (tag, value) in entries {
            match tag {
                DT_NEEDED => elf.needed.push(text(value)?),
                DT_RPATH => elf.rpath = text(value),
                DT_RUNPATH => elf.runpath = text(value),
                _ => {}
            }
        }
        Some(elf)
    }
}
