//! `compare --per FEATURE`

use crate::sandbox::{Sandbox, assert_close, assert_within, fixture};

fn builds() -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(), fixture("builds"));
    sandbox.ok(&format!("ingest --runs '{folder}/runs.csv' --features '{folder}/features.csv'"));
    sandbox
}

fn with_runs(table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("runs.csv", table);
    sandbox.ok("ingest --runs runs.csv");
    sandbox
}

#[test]
fn each_row_is_the_comparison_of_its_own_instances() {
    let sandbox = builds();
    let rows =
        sandbox.query("compare --base old --new split --per family").noting("depends on `family`");
    assert_eq!([rows.column("value"), rows.column("n")], ["mesh road", "6 6"]);
    assert_eq!(rows.column("verdict"), "slower faster");
    assert_within(rows.number("road", "ratio"), 0.5, 0.01);
    let alone = sandbox.query("compare --base old --new split --where \"family = 'road'\"");
    for column in ["ratio", "low", "high", "elapsed_ratio"] {
        assert_close(rows.number("road", column), alone.number("(total)", column));
    }
}

#[test]
fn a_number_is_split_into_quantiles() {
    let sandbox = builds();
    let values = |flags| {
        sandbox.query(&format!("compare --base old --new fast --per size {flags}")).column("value")
    };
    assert_eq!(values("--quantiles 2"), "100 to 300 400 to 600");
    assert_eq!(values("--quantiles 6"), "100 200 300 400 500 600");
}

#[test]
fn both_clocks_unfinished_runs_and_changed_answers_count_in_every_row() {
    let sandbox = builds();
    let by_family = |new| sandbox.query(&format!("compare --base old --new {new} --per family"));
    assert_eq!(by_family("serial").column("verdict"), "mixed mixed");
    assert_eq!(by_family("risky").column("verdict"), "mixed mixed");
    // The answers changed on the sizes 100 and 400, and no other size is faster either.
    let wrong = sandbox.query("compare --base old --new wrong --per size --quantiles 3");
    assert_eq!(wrong.column("verdict"), "null null null");
    assert!(
        wrong.notes.starts_with(
            "The answer changed on 2 instances, such as `mesh4`: `SAT` became `UNSAT`\n"
        )
    );
}

#[test]
fn verdicts_allow_for_the_number_of_rows() {
    // In group 0 the ratios are 1.1, 1.2 and 1.15, whose p is 0.031. The other groups do not change.
    let rows = (0..9).map(|n| {
        let time = if n < 3 { [110.01, 120.01, 115.01] } else { [90.01, 110.01, 100.01] }[n % 3];
        format!("a,i{n},100.01,g{0}\nb,i{n},{time},g{0}\n", n / 3)
    });
    let sandbox = with_runs(&format!("config,instance,elapsed,kind\n{}", rows.collect::<String>()));
    let all = sandbox.query("compare --base a --new b --per kind");
    assert!(all.number("g0", "low") > 1.0);
    assert_eq!(all.column("verdict"), "null null null");
    let alone = sandbox.query("compare --base a --new b --per kind --where \"kind = 'g0'\"");
    assert_eq!(alone.column("verdict"), "slower");
}

#[test]
fn each_value_of_another_factor_is_a_row() {
    let lines =
        [(1, 1), (2, 1), (4, 1), (8, 1), (16, 2)].into_iter().flat_map(|(threads, ratio)| {
            (1..=3).flat_map(move |n| {
                [("a", 100 * n), ("b", 100 * n * ratio)]
                    .map(|(build, time)| format!("build={build},threads={threads} i{n} {time}"))
            })
        });
    let sandbox = Sandbox::with_times(lines);
    let rows = sandbox.query("compare --base build=a --new build=b --per threads");
    assert_eq!([rows.column("value"), rows.column("n")], ["1 2 4 8 16", "3 3 3 3 3"]);
    assert_eq!(rows.column("verdict"), "null null null null slower");
    assert_eq!(rows.row("slower")["function"], "f");
    sandbox.fails("query compare --base build=a --new build=b --per build").says("cannot group");
    sandbox
        .run("query compare --base build=a --new build=b --per instanse")
        .exits(2)
        .says("did you mean `instance`");
}

#[test]
fn a_run_without_the_tag_stays_with_its_pair_and_other_pairs_are_named() {
    let sandbox = with_runs(
        "config,instance,status,elapsed,kind\na,i,ok,1,x\nb,i,ok,2,x\na,j,ok,1,y\nb,j,timeout,9,\n\
         a,k,ok,1,\nb,k,ok,1,\na,l,ok,1,x\nb,l,ok,5,y\n",
    );
    let rows = sandbox
        .query("compare --base a --new b --per kind")
        .noting("1 instance without `kind`: `k`")
        .noting("1 instance whose runs differ in `kind`: `l`");
    assert_eq!([rows.column("value"), rows.column("n")], ["x y", "1 0"]);
    assert_close(rows.number("x", "ratio"), 2.0);
}

#[test]
fn a_tag_of_the_repeats_splits_each_pair() {
    let sandbox = with_runs(
        "config,instance,repeat,elapsed,seed\na,i,1,10,p\na,i,2,10,q\nb,i,1,20,p\nb,i,2,5,q\n",
    );
    let rows = sandbox.query("compare --base a --new b --per seed");
    assert_close(rows.number("p", "ratio"), 2.0);
    assert_close(rows.number("q", "ratio"), 0.5);
}
