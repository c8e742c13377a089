//! Cube 4, which Score-P writes as `profile.cubex`.

mod anchor;
mod archive;
mod values;

use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use regex::regex;

use super::call_tree::CallTree;
use super::cells::per_second;
use super::rank_table::RankTable;
use super::reader::Reader;
use super::regions::{self, Thread};
use super::unzip::{skip_to_end, unzipped};
use crate::input::error::{InputError, Result, damaged_if};
use crate::input::limits::REPORT_BYTES;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, Unit, WALL_TIME};
use crate::profile::report::Report;
use crate::profile::table::ROOT;
use anchor::{Anchor, Location, Metric};
use archive::Archive;
use values::DataType;

const ANCHOR: &str = "anchor.xml";
const TIME: &str = "time";

pub const READER: Reader = Reader {
    claims_binary: |start| {
        let member = || regex!(r"^([0-9]+\.(data|index)|anchor\.xml|remapping\.spec)$");
        archive::first_names(start).any(|name| member().is_match(&name))
    },
    read_binary: read,
    suffix_words: &["scorep", "cube"],
    ..Reader::new("cube", 1)
};

fn add_to(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// Eight separate sums let the compiler use vector instructions.
fn sum_of(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    chunks.iter().for_each(|chunk| add_to(&mut sums, chunk, 1.0));
    sums.iter().chain(rest).sum()
}

struct Cube {
    archive: Archive,
    anchor: Anchor,
    inclusive_order: Vec<u32>,
    /// By call node, its row of the call tree.
    rows: Vec<usize>,
    /// Of all data so far, unpacked.
    bytes_read: usize,
}

/// A row of the call tree, and the sign with which some values count in its self values.
type Term = (usize, f64);

impl Cube {
    /// Calls `visit` with each call node's terms, and its value for each location.
    fn read_metric(
        &mut self,
        (metric, data_type): &(Metric, DataType),
        visit: &mut dyn FnMut(&[Term], &[f64]),
    ) -> Result<()> {
        let Anchor { nodes, locations, .. } = &self.anchor;
        let sizes = [nodes.len(), locations.len()];
        values::read(&mut self.archive, metric, data_type, sizes, &mut |position, values| {
            self.bytes_read += data_type.0 * values.len();
            let node = if metric.is_inclusive {
                self.inclusive_order[position as usize]
            } else {
                position
            };
            let (row, parent) = (self.rows[node as usize], nodes[node as usize].parent);
            match self.rows.get(parent as usize).filter(|_| metric.is_inclusive) {
                Some(caller) => visit(&[(row, 1.0), (*caller, -1.0)], values),
                None => visit(&[(row, 1.0)], values),
            }
            REPORT_BYTES.check(self.bytes_read)
        })
    }
}

/// Adds up the values of each rank's locations.
struct RankSums {
    /// Consecutive locations, and the position of their rank.
    runs: Vec<(Range<usize>, usize)>,
    sums: Vec<f64>,
}

impl RankSums {
    fn new(locations: &[Location], ranks: &[u32]) -> Self {
        let (mut runs, mut end) = (Vec::new(), 0);
        for run in locations.chunk_by(|a, b| a.rank == b.rank) {
            end += run.len();
            let position = run[0].rank.and_then(|rank| ranks.binary_search(&rank).ok());
            runs.extend(position.map(|position| (end - run.len()..end, position)));
        }
        Self { runs, sums: vec![0.0; ranks.len()] }
    }

    fn of(&mut self, values: &[f64]) -> &[f64] {
        self.sums.fill(0.0);
        for (run, position) in &self.runs {
            self.sums[*position] += values[run.clone()].iter().sum::<f64>();
        }
        &self.sums
    }
}

/// The metrics that add and have values, with `time` first.
fn useful_metrics(metrics: Vec<Metric>, archive: &Archive) -> Result<Vec<(Metric, DataType)>> {
    let has_values =
        |metric: &Metric| values::members_of(metric).iter().any(|name| archive.has(name));
    let adds = |metric: &Metric| !["min_time", "max_time"].contains(&&*metric.name);
    let useful = metrics
        .into_iter()
        .filter(|metric| metric.name == TIME || adds(metric) && has_values(metric));
    let typed = useful.filter_map(|metric| {
        DataType::named(&metric.data_type).map(|data_type| (metric, data_type))
    });
    let metrics = typed.sorted_by_key(|(metric, _)| metric.name != TIME).collect_vec();
    if metrics.first().is_none_or(|(metric, _)| metric.name != TIME) {
        return Err(InputError::new(
            "the profile has no metric `time` with plain numbers",
            "another tool wrote it, or Score-P did with SCOREP_PROFILING_FORMAT=cube_tuple",
            "run the program with Score-P's default format",
        ));
    }
    Ok(metrics)
}

fn read(input: &mut dyn Read, path: Option<&Path>, report: &mut Report) -> Result<()> {
    let (archive, mut outcome) = (Archive::open(input, path)?, Ok(()));
    // The archive has a handle of its own. Meanwhile `input` is read to its end, for the file's checksum.
    std::thread::scope(|scope| {
        scope.spawn(|| outcome = read_archive(archive, report));
        skip_to_end(input)
    })?;
    outcome
}

fn read_archive(mut archive: Archive, report: &mut Report) -> Result<()> {
    let xml = BufReader::new(unzipped(archive.member(ANCHOR)?)?);
    let mut anchor = anchor::read(xml, report).map_err(|error| error.within(ANCHOR))?;
    let metrics = useful_metrics(std::mem::take(&mut anchor.metrics), &archive)?;
    let (mut tree, mut rows) = (CallTree::new(ReportKind::CUBE), Vec::new());
    for node in &anchor.nodes {
        let parent = rows.get(node.parent as usize).map_or(ROOT, |row| *row as u32);
        rows.push(tree.child(parent, node.symbol)? as usize);
    }
    let frames = tree.frames().to_vec();
    let is_barrier = |symbol: &u32| regions::is_barrier(report.symbols.parts(*symbol).function);
    let are_barriers = frames.iter().map(is_barrier).collect_vec();
    let ranks =
        anchor.locations.iter().filter_map(|location| location.rank).sorted().dedup().collect_vec();
    let (mut rank_sums, rank_count) = (RankSums::new(&anchor.locations, &ranks), ranks.len());
    let [mut totals, mut at_barriers] = [(); 2].map(|()| vec![0.0; anchor.locations.len()]);
    let mut cube =
        Cube { archive, inclusive_order: anchor.inclusive_order(), anchor, rows, bytes_read: 0 };

    let weigh = || {
        let mut times = vec![0.0; frames.len()];
        cube.read_metric(&metrics[0], &mut |terms, values| {
            terms.iter().for_each(|(row, sign)| times[*row] += sign * sum_of(values));
        })?;
        Ok(times)
    };
    let mut by_rank = RankTable::new(ranks, &frames, metrics.len(), weigh, &mut report.symbols)?;
    for typed @ (metric, _) in &metrics {
        let (mut by_row, mut of_ranks) = (vec![0.0; frames.len()], by_rank.empty_column());
        let is_time = metric.name == TIME;
        cube.read_metric(typed, &mut |terms, values| {
            let (sum, sums) = (sum_of(values), rank_sums.of(values));
            for &(row, sign) in terms {
                by_row[row] += sign * sum;
                add_to(&mut of_ranks[by_rank.cells_of(frames[row])], sums, sign);
                if is_time && are_barriers[row] {
                    add_to(&mut at_barriers, values, sign);
                }
            }
            // A node's values only move from its caller to itself, if it has two terms.
            if is_time && terms.len() == 1 {
                add_to(&mut totals, values, 1.0);
            }
        })?;
        damaged_if(!sum_of(&by_row).is_finite(), "a value is infinite or no number")?;
        damaged_if(
            is_time && totals.iter().any(|time| *time < -1e-6),
            "a thread's time is negative",
        )?;
        let (name, per_second) = match &*metric.name {
            TIME => (WALL_TIME, per_second(&metric.unit).or(Some(1.0))),
            "visits" => (CALLS, None),
            name => (name, per_second(&metric.unit)),
        };
        if metric.is_inclusive || is_time {
            regions::drop_negative(&mut by_row, name, report);
            of_ranks.iter_mut().for_each(|value| *value = value.max(0.0));
        }
        let of_threads = totals.iter_mut().chain(&mut at_barriers).filter(|_| is_time);
        by_row
            .iter_mut()
            .chain(&mut of_ranks)
            .chain(of_threads)
            .for_each(|value| *value /= per_second.unwrap_or(1.0));
        let unit = if per_second.is_some() { Unit::Seconds } else { Unit::Count };
        let column = tree.builder.column(name, unit)?;
        tree.builder.columns[column].values = by_row;
        by_rank.add_column(name, unit, of_ranks);
    }
    regions::add_functions(tree.into_builder(), WALL_TIME, report)?;
    by_rank.add_to(report)?;

    let threads = itertools::izip!(&cube.anchor.locations, totals, at_barriers).filter_map(
        |(location, weight, at_barriers)| {
            Some(Thread { rank: location.rank?, number: location.thread?, weight, at_barriers })
        },
    );
    let threads = threads.collect_vec();
    if threads.len() > rank_count {
        regions::add_threads(&threads, WALL_TIME, Unit::Seconds, report)?;
    }
    let elapsed = threads.iter().map(|thread| thread.weight).reduce(f64::max);
    regions::add_whole_run(ReportKind::CUBE, elapsed, Some(rank_count), report)
}
