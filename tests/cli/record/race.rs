//! `record --race`. The program prints the cost that its input lists for the config.

use itertools::Itertools;
use serde_json::json;

use super::slurm_stand_in::Slurm;
use super::{executable, text};
use crate::page::page;
use crate::sandbox::{Sandbox, assert_within};

const FLAGS: &str = "--timeout 50 --extract 'cost=cost (\\S+)' --profiler none";
const BY_COST: &str = "--race --metric cost --better lower --format csv";
const RUNS: &str = "SELECT config, count(*) FROM runs GROUP BY config";

/// Writes 30 inputs, and returns their names. A script gets the config's name.
fn write_inputs(sandbox: &Sandbox, script: &str) -> String {
    let names: Vec<_> = (0..30).map(|number| format!("i{number}")).collect();
    names.iter().for_each(|name| sandbox.write(name, script));
    names.join(" ")
}

/// A cost 100 times that of the best is dropped after 10 instances. `c` costs 10,000 times as much and
/// needs 7, since its first bet is against `a`.
fn with_costs() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let script = "case $1 in a) c=1;; b) c=0.01;; c) c=100;; esac; echo cost $c; echo $0 >> ran";
    let inputs = write_inputs(&sandbox, script);
    (sandbox, inputs)
}

fn record(inputs: &str, flags: &str) -> String {
    format!("record {inputs} --param s=a,b,c {FLAGS} {flags} -- sh {{input}} {{s}}")
}

/// With the ratios rounded.
fn standings(csv: &str) -> String {
    let row = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        format!("{}|{}|{:.0}|{}", cells[0], cells[1], cells[2].parse::<f64>().unwrap(), cells[3])
    };
    csv.lines().skip(1).map(row).collect::<Vec<_>>().join(" ")
}

const STANDINGS: &str = "s=b|10|1| s=a|10|100|slower s=c|7|10000|slower";

#[test]
fn losers_stop_early_and_the_skipped_runs_can_be_made_later() {
    let (sandbox, inputs) = with_costs();
    let raced =
        sandbox.ok(&record(&inputs, BY_COST)).says("`s=b` wins").says("saved 63 of 90 runs");
    assert_eq!(standings(&raced.says("`s=c` is dropped after 7 instances").stdout), STANDINGS);
    assert_eq!(sandbox.sql(RUNS), "s=a|10 s=b|10 s=c|7");
    assert_eq!(standings(&sandbox.ok(&record(&inputs, BY_COST)).stdout), STANDINGS);
    assert_eq!(text(&sandbox, "ran").lines().count(), 27);

    sandbox.ok("ingest results --db other.db");
    sandbox.ok("status --db other.db --format csv").prints("runs that a race skipped,63");
    let solved = sandbox.query("solved --metric cost --timeout 1000");
    assert_eq!(
        [solved.column("n"), solved.column("solved")],
        ["7 7 7 7", "7 7 7 7"].map(String::from)
    );
    let solved = solved.noting("`s=b` has the lowest PAR2 score in `cost`");
    let solved = solved.noting("`s=b` came first, by the lowest geometric mean of `cost`");
    solved.noting("kept `s=b`, and dropped `s=a`, `s=c`").noting("the 7 of 10 instances");
    // By another metric, a config that the race dropped leads on those few instances.
    let reversed = sandbox.query("solved --metric '1 / cost' --timeout 1000");
    reversed.noting("The 7 instances that all configs ran do not show the best one");
    assert_eq!(sandbox.query("compare --base s=a --new s=b --metric cost").row("(total)")["n"], 10);

    sandbox.ok(&record(&inputs, ""));
    assert_eq!(sandbox.sql(RUNS), "s=a|30 s=b|30 s=c|30");
    assert!(!sandbox.ok("status").stdout.contains("a race skipped"));
    assert_eq!(page(&sandbox, "").data["races"], json!([]));
}

#[test]
fn status_tells_skipped_runs_from_lost_ones_and_a_race_goes_on() {
    let (sandbox, inputs) = with_costs();
    sandbox.ok(&record(&inputs, BY_COST));
    let first = text(&sandbox, "ran").lines().next().unwrap().to_owned();
    std::fs::remove_dir_all(sandbox.path(&format!("results/s=c/{first}"))).unwrap();
    sandbox.ok("ingest results --db other.db");
    let rows = inputs.split(' ').map(|name| format!("{name},s=c\n"));
    sandbox.write("plan.csv", "instance,config\n".to_owned() + &rows.collect::<String>());
    let listed =
        sandbox.ok("status --runs plan.csv --db other.db --format csv").says("skipped 23 runs");
    let lost: Vec<_> = listed.stdout.lines().filter(|line| line.contains("missing")).collect();
    assert!(matches!(lost[..], [line] if line.starts_with(&format!("{first},"))), "{lost:?}");

    assert_eq!(standings(&sandbox.ok(&record(&inputs, BY_COST)).stdout), STANDINGS);
    assert_eq!(text(&sandbox, "ran").lines().count(), 28);
}

#[test]
fn runs_count_in_the_order_drawn_whatever_the_jobs_and_repeats() {
    let (sandbox, inputs) = with_costs();
    sandbox.ok(&record(&inputs, &format!("{BY_COST} -o alone --db alone.db")));
    // The first instance ends last.
    let first = text(&sandbox, "ran").lines().next().unwrap().to_owned();
    sandbox.write(&first, text(&sandbox, &first) + "; [ $1 != a ] || sleep 2");
    let raced = sandbox.ok(&record(&inputs, &format!("{BY_COST} --jobs 3 --repeats 2")));
    assert_eq!(standings(&raced.stdout), STANDINGS);
}

#[test]
fn a_wrong_answer_is_an_unfinished_run() {
    let sandbox = Sandbox::new();
    let script = "case $1 in a) echo cost 0.5; echo s no;; *) echo cost 1; echo s yes;; esac";
    let inputs = write_inputs(&sandbox, script);
    let race = format!(
        "record {inputs} --param s=a,b {FLAGS} {BY_COST} --answer '^s (.+)' -- sh {{input}} {{s}}"
    );
    sandbox.ok(&race).says("a wrong answer may have won");
    let rows = inputs.split(' ').map(|name| format!("{name}.cnf,yes\n"));
    sandbox.write(
        "results/features.csv",
        "instance,expected_answer\n".to_owned() + &rows.collect::<String>(),
    );
    assert_eq!(standings(&sandbox.fails(&race).stdout), "s=b|10|1| s=a|10|100|slower");
}

#[test]
fn configs_that_run_to_the_end_have_a_verdict_only_if_that_shows_one() {
    let sandbox = Sandbox::new();
    let script = "n=${0#i}; case $1 in a) c=$((10 + n % 2 * 2));; b) c=11;; c) c=$((20 + n % 3));; esac; echo cost $c";
    let inputs = write_inputs(&sandbox, script);
    let raced =
        sandbox.ok(&record(&inputs, BY_COST)).says("No single winner").says("saved no runs");
    assert_eq!(standings(&raced.stdout), "s=a|30|1| s=b|30|1| s=c|30|2|slower");
    let higher = sandbox.ok(&record(&inputs, &BY_COST.replace("lower", "higher")));
    assert_eq!(
        standings(&higher.says("`s=c` wins").stdout),
        "s=c|30|1| s=b|30|1|slower s=a|30|1|slower"
    );
    // The page has the later race alone, though that dropped nothing.
    let races = &page(&sandbox, "").data["races"];
    let [race] = &races.as_array().unwrap()[..] else { panic!("{races}") };
    let (config, placing) = (&race["standings"][1][0], &race["standings"][1][1]);
    assert_eq!([config, &placing["is_worse"]], [&json!("s=b"), &json!(true)]);
    let expected = 11.0 / (20.0 * 21.0 * 22.0_f64).cbrt();
    assert_within(placing["ratio"].as_f64().unwrap(), expected, 1e-9);
    let solved = sandbox.query("solved --metric cost");
    solved.noting("lowest PAR2 score in `cost`").noting("`s=c` came first, by the highest");
}

#[test]
fn a_race_that_cannot_be_scored_is_refused() {
    let (sandbox, inputs) = with_costs();
    sandbox.run("record i0 --param s=a,b --race -- true").exits(2).says("--timeout");
    sandbox.run("record i0 --timeout 1 --race -- true").exits(2).says("from 2 to");
    sandbox.run(&record(&inputs, "--race --metric cost")).exits(2).says("--better");
    sandbox.fails(&record(&inputs, "--race --metric cots")).says("has `cots`");
    assert!(text(&sandbox, "ran").lines().count() <= 9);
    executable(&sandbox, "negative", "#!/bin/sh\necho cost -1\n");
    let flags = format!("--param n=1,2 {FLAGS} {BY_COST}");
    sandbox.fails(&format!("record i0 {flags} -- ./negative {{n}}")).says("no negative values");
}

#[test]
fn on_slurm_a_race_is_submitted_in_waves() {
    let slurm = Slurm::new("array_size=10", &[]);
    let inputs = write_inputs(&slurm.sandbox, "[ $1 = b ] && echo cost 1 || echo cost 20");
    let race =
        format!("record {inputs} --param s=a,b {FLAGS} {BY_COST} --slurm -- sh {{input}} {{s}}");
    slurm.run(&race).exits(0).says("submitted 20 runs");
    slurm.run(&race).exits(0).says("in Slurm's queue already");
    let said = slurm.run_all().1;
    assert!(said.contains("after 10 instances `s=b` leads, `s=a` 20.00×"), "{said}");
    assert!(said.contains("`s=b` wins, after 15 instances"), "{said}");
    assert_eq!(slurm.sandbox.sql(RUNS), "s=a|20 s=b|20");
}

#[test]
fn a_config_that_gives_up_without_an_answer_does_not_win() {
    let sandbox = Sandbox::new();
    let inputs = write_inputs(&sandbox, "[ $1 = b ] && echo cost 1 && exit 10; echo cost 0.01");
    let race = format!(
        "record {inputs} --param s=a,b {FLAGS} {BY_COST} --ok-exit 10 -- sh {{input}} {{s}}"
    );
    assert_eq!(
        standings(&sandbox.ok(&race).says("gave no answer").stdout),
        "s=b|10|1| s=a|10|100|slower"
    );
}

#[test]
fn a_race_leaves_no_result_that_it_was_to_replace() {
    let (sandbox, inputs) = with_costs();
    sandbox.ok(&record(&inputs, ""));
    sandbox.ok(&record(&inputs, &format!("{BY_COST} --replace"))).says("saved no runs");
    assert_eq!(text(&sandbox, "ran").lines().count(), 180);
}

#[test]
fn pooled_shares_leave_out_a_config_that_a_race_dropped() {
    let sandbox = Sandbox::new();
    sandbox.report("good/x.csv", &[("solve", 1.0)]);
    sandbox.report("good/y.csv", &[("solve", 1.0)]);
    sandbox.report("bad/x.csv", &[("stall", 1.0)]);
    sandbox.ok("ingest good --config good");
    sandbox.ok("ingest bad --config bad --tag race_result=dropped --tag race_skipped=1");
    assert_eq!(sandbox.query("top").noting("a race dropped").column("function"), "solve");
    assert_eq!(sandbox.query("top --config bad").column("function"), "stall");
}

#[test]
fn a_winner_is_named_only_if_the_unit_of_the_metric_does_not_matter() {
    let sandbox = Sandbox::new();
    // As seconds, 95 and 55 both pass the limit of 50, and then `a` is the better.
    let script =
        "case $1$((${0#i} % 3)) in a0) c=10;; b0) c=12;; a*) c=95;; b*) c=55;; esac; echo cost $c";
    let inputs = write_inputs(&sandbox, script);
    let race = |flags: &str| {
        sandbox.ok(&format!(
            "record {inputs} --param s=a,b {FLAGS} {BY_COST} {flags} -- sh {{input}} {{s}}"
        ))
    };
    assert!(!race("").says("depends on the metric's unit").stdout.contains("slower"));
    race("--unit seconds").says("`s=a` wins");
    race("--unit other").says("`s=b` wins");
}

#[test]
fn a_race_is_scored_by_an_expression() {
    let (sandbox, inputs) = with_costs();
    let by_square = "--race --metric 'sqrt(cost * cost) + 0 * elapsed' --format csv";
    sandbox.fails(&record(&inputs, by_square)).says("--better lower");
    let raced = sandbox.ok(&record(&inputs, &format!("{by_square} --better lower")));
    assert_eq!(standings(&raced.stdout), STANDINGS);
}

#[test]
fn a_database_merges_with_its_later_copies_in_any_order() {
    const MARKS: &str = "SELECT config, instance, name, value FROM tags JOIN runs USING (run_id)
                         WHERE name LIKE 'race%' ORDER BY 1, 2, 3";
    let (sandbox, inputs) = with_costs();
    let fewer = inputs.rsplitn(11, ' ').last().unwrap();
    let mut copies = Vec::new();
    for command in [record(fewer, BY_COST), record(&inputs, BY_COST), record(&inputs, "")] {
        sandbox.ok(&command);
        let (marks, copy) = (sandbox.sql(MARKS), format!("{}.db", copies.len()));
        sandbox.write(&copy, sandbox.read("hotspots.db"));
        copies.push(copy);
        let last = sandbox.read("hotspots.db");
        for order in copies.iter().permutations(copies.len()) {
            std::fs::remove_file(sandbox.path("hotspots.db")).unwrap();
            sandbox.ok(&format!("merge {}", order.iter().join(" ")));
            assert_eq!(sandbox.sql(MARKS), marks, "{order:?}");
        }
        sandbox.write("hotspots.db", last);
    }
}
