//! Cube 4, which Score-P writes as `profile.cubex`.

mod anchor;
mod archive;
mod values;

use std::io::{BufReader, Read};
use std::path::Path;

use itertools::Itertools;
use regex::regex;

use super::call_tree::CallTree;
use super::cells::per_second;
use super::rank_table::RankTable;
use super::reader::Reader;
use super::regions::{self, Thread};
use super::unzip::unzipped;
use crate::input::error::{InputError, Result, damaged_if};
use crate::input::limits::REPORT_BYTES;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, Unit, WALL_TIME};
use crate::profile::report::Report;
use crate::profile::table::ROOT;
use anchor::{Anchor, Metric};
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
    rows: Vec<u32>,
    /// Of all data so far, unpacked.
    bytes_read: usize,
}

impl Cube {
    /// Calls `visit` with a row of the call tree, a value for each location, and the sign with which
    /// those count in the row's self values.
    fn read_metric(
        &mut self,
        (metric, data_type): &(Metric, DataType),
        visit: &mut dyn FnMut(usize, &[f64], f64),
    ) -> Result<()> {
        let Anchor { nodes, locations, .. } = &self.anchor;
        let sizes = [nodes.len(), locations.len()];
        values::read(&mut self.archive, metric, data_type, sizes, &mut |position, values| {
            self.bytes_read += data_type.0 * values.len();
            REPORT_BYTES.check(self.bytes_read)?;
            let node = if metric.is_inclusive {
                self.inclusive_order[position as usize]
            } else {
                position
            };
            visit(self.rows[node as usize] as usize, values, 1.0);
            let parent = nodes[node as usize].parent;
            if metric.is_inclusive && parent != ROOT {
                visit(self.rows[parent as usize] as usize, values, -1.0);
            }
            Ok(())
        })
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
    let mut archive = Archive::open(input, path)?;
    let xml = BufReader::new(unzipped(archive.member(ANCHOR)?)?);
    let mut anchor = anchor::read(xml, report).map_err(|error| error.within(ANCHOR))?;
    let metrics = useful_metrics(std::mem::take(&mut anchor.metrics), &archive)?;
    let (mut tree, mut rows) = (CallTree::new(ReportKind::CUBE), Vec::new());
    for node in &anchor.nodes {
        rows.push(
            tree.child(rows.get(node.parent as usize).copied().unwrap_or(ROOT), node.symbol)?,
        );
    }
    let frames = tree.frames().to_vec();
    let is_barrier = |symbol: &u32| regions::is_barrier(report.symbols.parts(*symbol).function);
    let are_barriers = frames.iter().map(is_barrier).collect_vec();
    let ranks =
        anchor.locations.iter().filter_map(|location| location.rank).sorted().dedup().collect_vec();
    let positions =
        anchor.locations.iter().map(|location| ranks.binary_search(&location.rank?).ok());
    let positions = positions.collect_vec();
    let is_one_per_rank = positions.iter().copied().eq((0..ranks.len()).map(Some));
    let (rank_count, inclusive_order) = (ranks.len(), anchor.inclusive_order());
    let mut cube = Cube { archive, anchor, inclusive_order, rows, bytes_read: 0 };

    let weigh = || {
        let mut times = vec![0.0; frames.len()];
        cube.read_metric(&metrics[0], &mut |row, values, sign| {
            times[row] += sign * sum_of(values)
        })?;
        Ok(times)
    };
    let mut by_rank = RankTable::new(ranks, &frames, metrics.len(), weigh, &mut report.symbols)?;
    let [mut totals, mut at_barriers] = [(); 2].map(|()| vec![0.0; positions.len()]);
    for typed @ (metric, _) in &metrics {
        let (mut by_row, mut of_ranks) = (vec![0.0; frames.len()], by_rank.empty_column());
        let is_time = metric.name == TIME;
        cube.read_metric(typed, &mut |row, values, sign| {
            by_row[row] += sign * sum_of(values);
            let sums = &mut of_ranks[by_rank.cells_of(frames[row])];
            if is_one_per_rank {
                add_to(sums, values, sign);
            } else {
                let of_processes = positions
                    .iter()
                    .zip(values)
                    .filter_map(|(position, value)| Some(((*position)?, value)));
                of_processes.for_each(|(position, value)| sums[position] += sign * value);
            }
            if is_time {
                add_to(&mut totals, values, sign);
            }
            if is_time && are_barriers[row] {
                add_to(&mut at_barriers, values, sign);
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
