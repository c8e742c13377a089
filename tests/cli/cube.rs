//! Score-P's archives, which these tests write themselves.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use itertools::Itertools;

use crate::sandbox::{Sandbox, assert_close};

type Members = Vec<(String, Vec<u8>)>;

/// `main` calls `weave` and a barrier, and `weave` calls `knot`. There are two ranks of two threads.
const ANCHOR: &str = r#"<?xml version="1.0"?><cube><attr key="Creator" value="Loom &amp; Co"/><metrics>
<metric id="0" type="EXCLUSIVE"><uniq_name>visits</uniq_name><dtype>UINT64</dtype><uom>occ</uom></metric>
<metric id="1" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype><uom>sec</uom></metric>
<metric id="2" type="EXCLUSIVE"><uniq_name>max_time</uniq_name><dtype>MAXDOUBLE</dtype><uom>sec</uom></metric>
<metric id="3" type="INCLUSIVE"><uniq_name>PAPI_TOT_INS</uniq_name><dtype>UINT64</dtype><uom>#</uom></metric>
</metrics><program>
<region id="5" mod="loom.c"><name>main</name></region><region id="6" mod="loom.c"><name>weave&lt;2&gt;</name></region>
<region id="7" mod="knot.c"><name>knot</name></region><region id="8" mod=""><name>!$omp barrier @loom.c:9</name></region>
<cnode id="0" calleeId="5"><cnode id="3" calleeId="6"><cnode id="1" calleeId="7"/></cnode><cnode id="2" calleeId="8"/></cnode>
</program><system><systemtreenode Id="0"><name>node node01</name><class>node</class>
<locationgroup Id="0"><rank>0</rank><location Id="0"><rank>0</rank></location><location Id="1"><rank>1</rank></location></locationgroup>
<locationgroup Id="1"><rank>1</rank><location Id="2"><rank>0</rank></location><location Id="3"><rank>1</rank></location></locationgroup>
</systemtreenode></system></cube>"#;
/// Inclusive, in the order `main`, `weave`, the barrier, `knot`.
const TIMES: [[f64; 4]; 4] =
    [[10.0, 10.0, 12.0, 8.0], [8.0, 4.0, 4.0, 4.0], [0.0, 6.0, 6.0, 4.0], [3.0, 1.0, 1.0, 1.0]];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[derive(Clone, Copy, Default)]
struct Style {
    is_big_endian: bool,
    is_compressed: bool,
}

impl Style {
    fn bytes(self, number: u64, width: usize) -> Vec<u8> {
        match self.is_big_endian {
            true => number.to_be_bytes()[8 - width..].to_vec(),
            false => number.to_le_bytes()[..width].to_vec(),
        }
    }

    /// Each row has its position and its values' bits.
    fn metric(self, id: usize, rows: &[(u64, Vec<u64>)]) -> Members {
        let mut index = [
            b"CUBEX.INDEX".to_vec(),
            self.bytes(1, 4),
            vec![0, 0, 1],
            self.bytes(rows.len() as u64, 4),
        ]
        .concat();
        index.extend(rows.iter().flat_map(|(position, _)| self.bytes(*position, 4)));
        let rows = rows
            .iter()
            .map(|(_, row)| row.iter().flat_map(|bits| self.bytes(*bits, 8)).collect_vec());
        let (mut data, mut blocks) = (b"CUBEX.DATA".to_vec(), rows.collect_vec());
        if self.is_compressed {
            data = [b"ZCUBEX.DATA".to_vec(), self.bytes(blocks.len() as u64, 8)].concat();
            for block in &mut blocks {
                let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
                encoder.write_all(block).unwrap();
                *block = encoder.finish().unwrap();
                data.extend([vec![0; 16], self.bytes(block.len() as u64, 8)].concat());
            }
        }
        vec![
            (format!("{id}.data"), [data, blocks.concat()].concat()),
            (format!("{id}.index"), index),
        ]
    }

    fn members(self, anchor: &str) -> Members {
        let times = (0..).zip(TIMES.map(|row| row.map(f64::to_bits).to_vec())).collect_vec();
        // An exclusive metric has `knot` third, and this one has no other row.
        let visits = self.metric(0, &[(2, vec![1, 2, 3, 4])]);
        let anchor = if self.is_compressed { gzip(anchor.as_bytes()) } else { anchor.into() };
        [
            visits,
            self.metric(1, &times),
            self.metric(2, &times),
            vec![("anchor.xml".into(), anchor)],
        ]
        .concat()
    }
}

/// Its checksums are wrong, as those of CubeW 4.8 are.
fn archive(members: &Members) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_ustar();
        header.set_path(name).unwrap();
        header.set_size(content.len() as u64);
        builder.append(&header, &content[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn loom() -> Vec<u8> {
    archive(&Style::default().members(ANCHOR))
}

#[test]
fn every_encoding_gives_the_same_self_times() {
    let styles = itertools::iproduct!([false, true], [false, true]);
    let archives = styles.map(|(is_big_endian, is_compressed)| {
        archive(&Style { is_big_endian, is_compressed }.members(ANCHOR))
    });
    for bytes in archives.chain([gzip(&loom())]) {
        let sandbox = Sandbox::with_report(bytes);
        assert_eq!(
            sandbox
                .sql("SELECT metric, function, value FROM metrics WHERE value > 0 ORDER BY 1, 2"),
            "Calls|knot|10 Wall Time|!$omp barrier @loom.c:9|16 Wall Time|knot|6 Wall Time|main|4 Wall Time|weave<2>|14"
        );
        assert_eq!(
            sandbox.sql("SELECT cpu_time, elapsed_time, instructions FROM runs"),
            "NULL|12|NULL"
        );
        assert_eq!(
            sandbox.sql("SELECT name, value FROM tags ORDER BY 1"),
            "Creator|Loom & Co host|node01"
        );
    }
}

#[test]
fn ranks_and_threads_are_breakdowns() {
    let sandbox = Sandbox::with_report(loom());
    let items = |condition: &str| {
        sandbox.sql(&format!("SELECT value FROM breakdowns WHERE {condition} ORDER BY item"))
    };
    assert_eq!(items("kind = 'process' AND metric = 'Wall Time'"), "20 20");
    assert_eq!(items("function = 'knot' AND metric = 'Wall Time'"), "4 2");
    assert_eq!(items("function = 'knot' AND metric = 'Calls'"), "3 7");
    assert_eq!(items("kind = 'thread' AND metric = 'Wall Time'"), "10 10 12 8");
    assert_eq!(items("metric = 'Wall Time outside Barriers'"), "10 4 6 4");
    assert_close(sandbox.query("top --by file").number("loom.c", "mean_share"), 0.45);
    assert_close(sandbox.query("callers --function knot").number("weave<2>", "mean_share"), 0.15);
}

#[test]
fn with_very_many_ranks_the_coldest_functions_share_a_row() {
    const RANKS: usize = 70_000;
    let groups = (0..RANKS)
        .map(|rank| format!(r#"<process><rank>{rank}</rank><thread Id="{rank}"/></process>"#))
        .join("");
    let anchor =
        format!("{}<system>{groups}</system></cube>", ANCHOR.split("<system>").next().unwrap());
    let in_first_rank = |row: [f64; 4]| [vec![row[0].to_bits()], vec![0; RANKS - 1]].concat();
    let times = Style::default().metric(1, &(0..).zip(TIMES.map(in_first_rank)).collect_vec());
    let sandbox = Sandbox::with_report(archive(
        &[times, vec![("anchor.xml".into(), anchor.into())]].concat(),
    ));
    let of_rank =
        "SELECT function, value FROM breakdowns WHERE kind = 'process+function' ORDER BY 1";
    assert_eq!(sandbox.sql(of_rank), "[other functions]|2 knot|3 weave<2>|5");
    assert_eq!(sandbox.query("top").column("function"), "weave<2> knot main");
}

#[test]
fn a_damaged_archive_is_refused() {
    let (plain, sandbox) = (Style::default(), Sandbox::new());
    let with_times = |style: Style, rows: &[(u64, Vec<u64>)]| {
        let mut members = style.members(ANCHOR);
        members.splice(2..4, style.metric(1, rows));
        members
    };
    let without = |name: &str| {
        plain.members(ANCHOR).into_iter().filter(|member| member.0 != name).collect_vec()
    };
    let compressed = Style { is_compressed: true, ..plain };
    for (members, message) in [
        (without("anchor.xml"), "has no anchor.xml"),
        (without("1.data"), "has no 1.data"),
        (with_times(plain, &[(0, vec![0; 3])]), "1.data: it has too few values"),
        (with_times(plain, &[(4, vec![0; 4])]), "1.index: a position"),
        (with_times(plain, &[(0, vec![f64::NAN.to_bits(); 4])]), "no number"),
        (with_times(compressed, &[(0, vec![0; 1 << 18])]), "more values than its index lists"),
        (
            plain.members(&ANCHOR.replace("calleeId=\"8\"", "calleeId=\"9\"")),
            "region is not defined",
        ),
        (plain.members(&ANCHOR.replace("Id=\"3\"><rank>", "Id=\"4\"><rank>")), "without a gap"),
        (plain.members(&ANCHOR.replace("</cube>", "")), "ends within an element"),
        (plain.members(&ANCHOR.replace(">DOUBLE", ">TAU_ATOMIC")), "no metric `time`"),
        (compressed.members(&"<a>".repeat(20_000)), "more than 10000"),
    ] {
        sandbox.write("x", archive(&members));
        sandbox.fails("ingest x").says(message);
    }
}

#[test]
fn an_anchor_that_expands_past_the_limit_is_refused() {
    let sandbox = Sandbox::new();
    let anchor = [gzip(b"<cube>"), gzip(&vec![b'a'; 1 << 20]).repeat(300)].concat();
    sandbox.write("x", archive(&vec![("anchor.xml".into(), anchor)]));
    sandbox.fails("ingest x").says("more than 268435456 bytes");
}
