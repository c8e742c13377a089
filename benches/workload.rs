//! Writes the benchmark's synthetic campaigns. The same arguments give the same bytes.
//!
//!     cargo run --release --example workload -- standard 1000 DIR

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    /// Per instance, 1,000 of 3,000 functions in a 17-column hotspots report and a 20-event report
    Standard,
    /// The same with counts that are no multiples of a sampling period, as after multiplexing
    Irregular,
    /// Per instance, one hotspots report of 20 rows
    Small,
    /// Per instance, 1,000 folded stacks
    Stacks,
    /// One `perf script` file of COUNT megabytes
    Script,
}

#[derive(Parser)]
struct Arguments {
    shape: Shape,
    count: usize,
    folder: PathBuf,
}

const FUNCTIONS: usize = 3000;
const FAMILIES: usize = 8;
const SAMPLE_SECONDS: f64 = 0.001;

const HOTSPOTS_HEADER: &str = "Function,CPU Time,CPU Time:Effective Time,CPU Time:Spin Time,CPU Time:Overhead Time,\
    Clockticks,Instructions Retired,CPI Rate,Retiring(%),Front-End Bound(%),Bad Speculation(%),\
    Back-End Bound:Memory Bound(%),Back-End Bound:Core Bound(%),Module,Function (Full),Source File,Start Address";

/// Each event, its sampling period, and its samples for each sample of time.
const EVENTS: [(&str, u64, f64); 20] = [
    ("CPU_CLK_UNHALTED.THREAD", 2_000_003, 1.3),
    ("INST_RETIRED.ANY", 2_000_003, 1.5),
    ("CPU_CLK_UNHALTED.REF_TSC", 2_000_003, 1.1),
    ("MEM_INST_RETIRED.ALL_LOADS", 2_000_003, 0.4),
    ("MEM_INST_RETIRED.ALL_STORES", 2_000_003, 0.15),
    ("MEM_LOAD_RETIRED.L1_MISS", 100_003, 0.3),
    ("MEM_LOAD_RETIRED.L2_MISS", 50_021, 0.1),
    ("MEM_LOAD_RETIRED.L3_MISS", 100_007, 0.02),
    ("MEM_LOAD_RETIRED.L2_HIT", 100_003, 0.2),
    ("MEM_LOAD_RETIRED.L3_HIT", 50_021, 0.05),
    ("BR_INST_RETIRED.ALL_BRANCHES", 400_009, 0.9),
    ("BR_MISP_RETIRED.ALL_BRANCHES", 400_009, 0.03),
    ("CYCLE_ACTIVITY.STALLS_MEM_ANY", 2_000_003, 0.3),
    ("CYCLE_ACTIVITY.STALLS_L3_MISS", 2_000_003, 0.05),
    ("DTLB_LOAD_MISSES.WALK_ACTIVE", 100_003, 0.04),
    ("UOPS_ISSUED.ANY", 2_000_003, 1.8),
    ("UOPS_RETIRED.RETIRE_SLOTS", 2_000_003, 1.6),
    ("IDQ_UOPS_NOT_DELIVERED.CORE", 2_000_003, 0.2),
    ("ARITH.DIVIDER_ACTIVE", 2_000_003, 0.01),
    ("MACHINE_CLEARS.COUNT", 100_003, 0.005),
];

struct Function {
    name: String,
    module: &'static str,
    file: String,
}

fn functions() -> Vec<Function> {
    let function = |number: usize| {
        let class =
            ["SparseMatrix", "Partitioner", "ClauseArena", "WorkQueue", "HashIndex"][number % 5];
        let arguments = ["double", "int", "int, long"][number % 3];
        let method = ["assemble", "refine", "propagate", "lookup"][number % 4];
        Function {
            name: format!("{class}<{arguments}>::{method}_{number}"),
            module: ["solver", "solver", "libnumerics.so.3", "libgraph.so.1"][number / 7 % 4],
            file: format!("unit{}.cpp", number / 25),
        }
    };
    (0..FUNCTIONS).map(function).collect()
}

/// `rows` functions with their samples, hottest first. Heat follows a power law, shifted by family.
fn draw_profile(random: &mut ChaCha8Rng, family: usize, rows: usize) -> Vec<(usize, f64)> {
    let length = 10f64.powf(random.random_range(3.5..5.0));
    let mut heat = |number: usize| {
        let favoured = if number % FAMILIES == family { 4.0 } else { 1.0 };
        (number, favoured * random.random_range(-2.0..2.0f64).exp() / (number + 1) as f64)
    };
    let mut profile: Vec<(usize, f64)> = (0..FUNCTIONS).map(&mut heat).collect();
    profile.sort_by(|a, b| b.1.total_cmp(&a.1));
    profile
        .into_iter()
        .take(rows)
        .map(|(number, heat)| (number, (heat * length / 10.0).ceil()))
        .collect()
}

fn create(path: &Path) -> Result<BufWriter<File>> {
    Ok(BufWriter::new(File::create(path)?))
}

fn write_reports(
    folder: &Path,
    functions: &[Function],
    profile: &[(usize, f64)],
    shape: Shape,
    random: &mut ChaCha8Rng,
) -> Result<()> {
    let mut hotspots = create(&folder.join("hotspots.csv"))?;
    writeln!(hotspots, "{HOTSPOTS_HEADER}")?;
    let with_events = matches!(shape, Shape::Standard | Shape::Irregular);
    let mut events = with_events.then(|| create(&folder.join("hw-events.csv"))).transpose()?;
    if let Some(events) = &mut events {
        let headings: String =
            EVENTS.iter().map(|(event, _, _)| format!("Hardware Event Count:{event},")).collect();
        writeln!(events, "Function,{headings}Module,Function (Full),Source File,Start Address")?;
    }
    for &(number, samples) in profile {
        let Function { name, module, file } = &functions[number];
        let description = format!("{module},\"{name}()\",{file},{:#x}", 0x40_0000 + 64 * number);
        let counts = EVENTS.map(|(_, period, rate)| {
            let periods = samples * rate * random.random_range(0.4..1.6) + random.random::<f64>();
            match shape {
                Shape::Irregular => (period as f64 * periods) as u64,
                _ => period * periods as u64,
            }
        });
        let (time, spin) = (
            samples * SAMPLE_SECONDS,
            if number % 50 == 0 { (samples / 2.0).floor() * SAMPLE_SECONDS } else { 0.0 },
        );
        let cpi = if counts[1] > 0 {
            format!("{:.6}", counts[0] as f64 / counts[1] as f64)
        } else {
            String::new()
        };
        write!(
            hotspots,
            "\"{name}\",{time:.6},{:.6},{spin:.6},0.0,{},{},{cpi}",
            time - spin,
            counts[0],
            counts[1]
        )?;
        let slots: [f64; 5] = std::array::from_fn(|_| (random.random::<f64>() * samples).round());
        for slot in slots {
            write!(hotspots, ",{:.1}", 100.0 * slot / slots.iter().sum::<f64>().max(1.0))?;
        }
        writeln!(hotspots, ",{description}")?;
        if let Some(events) = &mut events {
            writeln!(events, "\"{name}\",{},{description}", itertools::join(counts, ","))?;
        }
    }
    Ok(())
}

/// A function and its callers, innermost first. Each function has two possible callers.
fn draw_stack(random: &mut ChaCha8Rng, function: usize) -> Vec<usize> {
    std::iter::successors(Some(function), |&callee| {
        (callee > 0).then(|| (callee / 2).saturating_sub(random.random_range(0..2)))
    })
    .collect()
}

fn write_script(
    path: &Path,
    megabytes: usize,
    functions: &[Function],
    random: &mut ChaCha8Rng,
) -> Result<()> {
    let (mut out, mut bytes) = (create(path)?, 0);
    for sample in 0.. {
        let mut text = format!(
            "solver {} {:.6}: 1000000 cpu-clock: \n",
            100 + sample % 8,
            f64::from(sample) * SAMPLE_SECONDS
        );
        let innermost = random.random_range(0..FUNCTIONS);
        for number in draw_stack(random, innermost) {
            let Function { name, module, .. } = &functions[number];
            text += &format!("\t{:16x} {name}+0x1c (/opt/solver/{module})\n", 64 * number);
        }
        writeln!(out, "{text}")?;
        bytes += text.len();
        if bytes >= megabytes * 1_000_000 {
            break;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let Arguments { shape, count, folder } = Arguments::parse();
    let (functions, mut random) = (functions(), ChaCha8Rng::seed_from_u64(1));
    fs::create_dir_all(&folder)?;
    if let Shape::Script = shape {
        return write_script(&folder.join("big.script"), count, &functions, &mut random);
    }
    let mut features = create(&folder.join("features.csv"))?;
    writeln!(features, "instance,family,size,density")?;
    for number in 0..count {
        let (instance, family) = (format!("i{number:05}"), number % FAMILIES);
        let profile =
            draw_profile(&mut random, family, if let Shape::Small = shape { 20 } else { 1000 });
        let size = profile.iter().map(|(_, samples)| samples).sum::<f64>().sqrt().round();
        writeln!(features, "{instance},family{family},{size},{:.3}", random.random::<f64>())?;
        let folder = folder.join(instance);
        fs::create_dir_all(&folder)?;
        if let Shape::Stacks = shape {
            let mut out = create(&folder.join("stacks.folded"))?;
            for (function, samples) in profile {
                let frames = draw_stack(&mut random, function)
                    .into_iter()
                    .rev()
                    .map(|number| &functions[number].name);
                writeln!(out, "{} {samples}", itertools::join(frames, ";"))?;
            }
        } else {
            write_reports(&folder, &functions, &profile, shape, &mut random)?;
        }
    }
    Ok(())
}
