//! Races on tables of run times, without running anything: the time that a race spends, how often it is
//! wrong, and what a decision costs.
//!
//! `cargo run --release --example racing -- MAXSAT12-PMS.2100.arff MIP-2016.7200.arff`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use hotspotdb::{Contest, Costs};
use itertools::Itertools;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

#[derive(Parser)]
struct Arguments {
    /// The `algorithm_runs.arff` of ASlib scenarios, each renamed to NAME.LIMIT.arff
    tables: Vec<PathBuf>,
    #[arg(long, default_value = "2000")]
    races: usize,
}

/// Seconds by instance and solver. A run that did not finish has infinitely many.
struct Table {
    times: Vec<Vec<f64>>,
    limit: f64,
}

/// The part of the table's time that was spent, and the winner if one was named.
type Outcome = (f64, Option<usize>);

/// A name, the arguments of `Table::simulated`, and the best solver if there is one.
type Scenario<'s> = (&'s str, &'s [f64], usize, f64, Option<usize>);

impl Table {
    fn read(path: &Path) -> Result<Self> {
        let limit =
            path.with_extension("").extension().and_then(|text| text.to_str()?.parse().ok());
        let limit: f64 = limit.context("the file is not named NAME.LIMIT.arff")?;
        let text = std::fs::read_to_string(path)?.to_lowercase();
        let data = text.split_once("@data").context("the file has no @DATA")?.1;
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).quote(b'\'').from_reader(data.as_bytes());
        let mut times = BTreeMap::<String, BTreeMap<String, f64>>::new();
        for record in reader.deserialize() {
            let (instance, _, solver, seconds, status): (String, u32, String, f64, String) =
                record?;
            // Some tables round short times to 0.
            let seconds = if status == "ok" { seconds.max(limit / 5000.0) } else { f64::INFINITY };
            times.entry(instance).or_default().insert(solver, seconds);
        }
        Ok(Self {
            times: times.into_values().map(|row| row.into_values().collect()).collect(),
            limit,
        })
    }

    /// Independent log-normal times with these medians, as multiples of 7 s, under a limit of 100 s.
    fn simulated(medians: &[f64], instances: usize, spread: f64, random: &mut ChaCha8Rng) -> Self {
        let mut normal = || (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
        let row =
            |_| medians.iter().map(|median| 7.0 * median * (spread * normal()).exp()).collect();
        Self { times: (0..instances).map(row).collect(), limit: 100.0 }
    }

    fn log_costs(&self, row: &[f64]) -> Vec<f64> {
        row.iter()
            .map(|time| if *time < self.limit { *time } else { 2.0 * self.limit }.ln())
            .collect()
    }

    fn best(&self) -> Option<usize> {
        let logs = self.times.iter().map(|row| self.log_costs(row)).collect_vec();
        let total = |solver: usize| logs.iter().map(|row| row[solver]).sum::<f64>();
        (0..self.times[0].len()).map(total).position_min_by(f64::total_cmp)
    }

    fn race(&mut self, random: &mut ChaCha8Rng) -> Outcome {
        self.times.shuffle(random);
        let (mut contest, mut spent) =
            (Contest::new(self.times[0].len(), self.times.len(), 1), 0.0);
        while !contest.is_over() {
            let row = &self.times[contest.counted()];
            spent += contest.live().iter().map(|solver| row[*solver].min(self.limit)).sum::<f64>();
            contest.add(&[Costs { logs: self.log_costs(row), penalty: Some(2.0 * self.limit) }]);
        }
        let all: f64 = self.times.iter().flatten().map(|time| time.min(self.limit)).sum();
        let standings = contest.standings();
        let has_winner = standings[1..].iter().all(|standing| standing.is_worse);
        (spent / all, has_winner.then_some(standings[0].contestant))
    }
}

/// `best` is None among equal solvers.
fn print_row(name: &str, mut outcomes: Vec<Outcome>, best: Option<usize>) {
    outcomes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let winners = outcomes.iter().filter_map(|(_, winner)| *winner).collect_vec();
    let wrong = winners.iter().filter(|winner| Some(**winner) != best).count();
    let [named, wrong] =
        [winners.len(), wrong].map(|races| 100.0 * races as f64 / outcomes.len() as f64);
    println!(
        "| {name} | {:.0}% | {named:.1}% | {wrong:.1}% |",
        100.0 * outcomes[outcomes.len() / 2].0
    );
}

fn main() -> Result<()> {
    let Arguments { tables, races } = Arguments::parse();
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    println!(
        "| Table | Median time spent | A winner is named | A wrong one |\n|---|---:|---:|---:|"
    );
    for path in tables {
        let mut table =
            Table::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = path.file_stem().unwrap_or_default().display();
        let name =
            format!("{name}: {} solvers, {} instances", table.times[0].len(), table.times.len());
        print_row(&name, (0..races).map(|_| table.race(random)).collect(), table.best());
    }
    let rising = (0..30).map(|solver| 1.15_f64.powi(solver)).collect_vec();
    let scenarios: [Scenario<'_>; 7] = [
        ("2 equal solvers, 20 instances", &[1.0; 2], 20, 1.5, None),
        ("2 equal solvers, 1,000 instances", &[1.0; 2], 1000, 1.5, None),
        ("The same with 3% noise", &[1.0; 2], 1000, 0.03, None),
        ("3 equal solvers, 60 instances", &[1.0; 3], 60, 1.5, None),
        (
            "2 equal solvers and 2 slow ones, 1,000 instances",
            &[1.0, 1.0, 4.0, 8.0],
            1000,
            1.5,
            None,
        ),
        (
            "One solver 2 times as slow, with 3% noise, 200 instances",
            &[1.0, 2.0],
            200,
            0.03,
            Some(0),
        ),
        ("30 solvers, each 15% slower than the last, 1,000 instances", &rising, 1000, 1.0, Some(0)),
    ];
    for (name, medians, instances, spread, best) in scenarios {
        let race = |_| Table::simulated(medians, instances, spread, random).race(random);
        print_row(name, (0..races).map(race).collect(), best);
    }

    let table = Table::simulated(&[1.0; 30], 1000, 0.03, random);
    let readings = |row: &Vec<f64>| [Costs { logs: table.log_costs(row), penalty: None }];
    let costs = table.times.iter().map(readings).collect_vec();
    let (mut contest, start) = (Contest::new(30, costs.len(), 1), Instant::now());
    while !contest.is_over() {
        contest.add(&costs[contest.counted()]);
        std::hint::black_box(contest.standings());
    }
    println!(
        "\nA decision with 30 configs takes {:.1?}.",
        start.elapsed() / contest.counted() as u32
    );
    Ok(())
}
