//! speedscope's JSON, as `py-spy record -f speedscope` writes it: a `sampled` profile for each thread.

use std::io::Read;
use std::path::Path;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use regex::regex;
use serde::{Deserialize, Deserializer};

use super::cells::per_second;
use super::json::{self, List};
use super::python_stacks::{self, Frame, Stacks};
use super::reader::Reader;
use crate::input::error::{InputError, Result, damaged_if};
use crate::input::limits::{CELLS, ROWS, STACK_DEPTH};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{Unit, WALL_SAMPLES, WALL_TIME, WEIGHT};
use crate::profile::report::Report;

pub const READER: Reader = Reader {
    claims_binary: starts,
    read_binary: read,
    suffix_words: &["py-spy", "pyspy", "speedscope"],
    ..Reader::new("speedscope", 1)
};

fn starts(start: &[u8]) -> bool {
    let schema = regex!(r#""\$schema":"[^"]*speedscope\.app[^"]*""#);
    json::start_of_object(start).is_some_and(|text| schema.is_match(&text))
}

#[derive(Deserialize)]
struct Document {
    #[serde(deserialize_with = "profiles")]
    profiles: Vec<Profile>,
    shared: Shared,
    exporter: Option<String>,
}

#[derive(Deserialize)]
struct Shared {
    frames: List<NamedFrame>,
}

#[derive(Deserialize)]
struct NamedFrame {
    name: String,
    file: Option<String>,
    line: Option<i64>,
}

#[derive(Deserialize)]
struct Profile {
    r#type: String,
    name: Option<String>,
    unit: String,
    #[serde(default)]
    samples: Samples,
    #[serde(default, deserialize_with = "weights")]
    weights: Vec<f64>,
}

#[derive(Default)]
struct Samples {
    /// Each is a list of positions among the frames.
    stacks: IndexSet<Vec<u32>, RandomState>,
    stack_of_sample: Vec<u32>,
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(array: D) -> Result<Self, D::Error> {
        let mut samples = Self::default();
        json::for_each(array, |List(stack)| {
            STACK_DEPTH.check(stack.len())?;
            samples.stack_of_sample.push(samples.stacks.insert_full(stack).0 as u32);
            ROWS.check(samples.stacks.len()).and(CELLS.check(samples.stack_of_sample.len()))
        })?;
        Ok(samples)
    }
}

fn weights<'de, D: Deserializer<'de>>(array: D) -> Result<Vec<f64>, D::Error> {
    let mut weights = Vec::new();
    json::for_each(array, |weight: f64| {
        weights.push(weight);
        damaged_if(weight < 0.0, "a weight is negative").and(CELLS.check(weights.len()))
    })?;
    Ok(weights)
}

/// The limits hold for all profiles together.
fn profiles<'de, D: Deserializer<'de>>(array: D) -> Result<Vec<Profile>, D::Error> {
    let (mut profiles, mut samples, mut stacks) = (Vec::new(), 0, 0);
    json::for_each(array, |profile: Profile| {
        let is_paired = profile.weights.len() == profile.samples.stack_of_sample.len();
        damaged_if(!is_paired, "a profile does not have one weight for each sample")?;
        samples += profile.weights.len();
        stacks += profile.samples.stacks.len().max(1);
        profiles.push(profile);
        CELLS.check(samples).and(ROWS.check(stacks))
    })?;
    Ok(profiles)
}

impl Document {
    fn metric_of(&self, profile: &Profile) -> Result<(&'static str, Unit)> {
        let is_of_py_spy = self.exporter.as_ref().is_some_and(|name| name.starts_with("py-spy"));
        match &*profile.unit {
            _ if profile.r#type != "sampled" => Err(InputError::new(
                "a profile is not of the type `sampled`",
                "speedscope's other type, `evented`, is not read",
                "record the program with `py-spy record -f speedscope`, or with cProfile",
            )),
            unit if per_second(unit).is_some() => Ok((WALL_TIME, Unit::Seconds)),
            "none" => Ok((if is_of_py_spy { WALL_SAMPLES } else { WEIGHT }, Unit::Count)),
            "bytes" => Ok(("Bytes", Unit::Count)),
            _ => Err(InputError::damaged("a profile has an unknown unit")),
        }
    }
}

impl NamedFrame {
    /// `--threads` and `--subprocesses` add such frames at the root.
    fn is_thread_or_process(&self) -> bool {
        self.file.as_ref().is_none_or(String::is_empty)
            && regex!(r"^(thread \(|process [0-9])").is_match(&self.name)
    }
}

/// The files of one run, added up.
#[derive(Default)]
pub struct Recordings(Option<(&'static str, Stacks)>);

impl Recordings {
    pub fn add(&mut self, input: &mut dyn Read, report: &mut Report) -> Result<()> {
        let document: Document =
            serde_json::from_slice(&json::read_text(input)?).map_err(json::damaged)?;
        let frames = document.shared.frames.0.iter().map(|frame| {
            if frame.is_thread_or_process() {
                return Ok(None);
            }
            let file = frame.file.as_deref().unwrap_or_default();
            let symbol = python_stacks::symbol(file, &frame.name, &mut report.symbols)?;
            Ok(Some(Frame { symbol, line: frame.line.unwrap_or(0).max(0) as u64 }))
        });
        let frames: Vec<Option<Frame>> = frames.collect::<Result<_>>()?;
        for (number, profile) in (1..).zip(&document.profiles) {
            let (metric, unit) = document.metric_of(profile)?;
            let (known_metric, stacks) = match &mut self.0 {
                Some(known) => known,
                None => self.0.insert((metric, Stacks::new(ReportKind::SPEEDSCOPE, metric, unit)?)),
            };
            damaged_if(*known_metric != metric, "the profiles have units that do not add")?;
            let mut sums = vec![[0.0; 2]; profile.samples.stacks.len()];
            for (stack, weight) in profile.samples.stack_of_sample.iter().zip(&profile.weights) {
                let [sum, samples] = &mut sums[*stack as usize];
                (*sum, *samples) = (*sum + weight, *samples + 1.0);
            }
            let thread = profile.name.clone().unwrap_or_else(|| number.to_string());
            let divisor = per_second(&profile.unit).unwrap_or(1.0);
            for (stack, [weight, samples]) in profile.samples.stacks.iter().zip(sums) {
                let stack = stack.iter().map(|position| {
                    let undefined =
                        || InputError::damaged(format!("the frame {position} is not defined"));
                    frames.get(*position as usize).copied().ok_or_else(undefined)
                });
                let stack: Vec<Frame> = stack.flatten_ok().try_collect()?;
                stacks.add(
                    &stack,
                    Some(&thread),
                    [weight / divisor, samples],
                    &mut report.symbols,
                )?;
            }
        }
        Ok(())
    }

    pub fn finish(self, report: &mut Report) -> Result<()> {
        READER.add_version_to(report);
        match self.0 {
            Some((_, stacks)) => stacks.add_to(report),
            None => Stacks::new(ReportKind::SPEEDSCOPE, WALL_TIME, Unit::Seconds)?.add_to(report),
        }
    }
}

fn read(input: &mut dyn Read, _: Option<&Path>, report: &mut Report) -> Result<()> {
    let mut recordings = Recordings::default();
    recordings.add(input, report)?;
    recordings.finish(report)
}
