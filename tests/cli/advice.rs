//! What `whatif` and the report's lead claim, and what they do not.

use crate::sandbox::{Sandbox, assert_close};

#[test]
fn whatif_applies_amdahls_law_to_each_instance_and_to_the_total() {
    let gain = Sandbox::two_instances().query("whatif --function pivot --speedup 4");
    // 60 s become 54. The small instance gains 10 / 4 and the large nothing.
    assert_close(gain.number("pivot", "total_speedup"), 60.0 / 54.0);
    assert_close(gain.number("pivot", "geomean_speedup"), 2.5f64.sqrt());
    assert_close(gain.number("pivot", "total_limit"), 60.0 / 52.0);
}

/// Instances whose reports have these rows of `function,time,module`.
fn with_rows(instances: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, rows) in instances.iter().enumerate() {
        let rows = rows.replace("; ", "\n");
        sandbox.write(&format!("runs/i{index}.csv"), format!("Function,CPU Time,Module\n{rows}\n"));
    }
    sandbox.ok("ingest runs");
    sandbox
}

/// The text of the report's first section.
pub fn lead(sandbox: &Sandbox) -> String {
    sandbox.ok("report -o page.html");
    let page = String::from_utf8(sandbox.read("page.html")).unwrap();
    let section = page.split_once(r#"<section id="summary">"#).unwrap().1;
    let section = section.split_once("</section>").unwrap().0;
    let text = regex::Regex::new("<[^>]*>").unwrap().replace_all(section, "");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn unnamed_code_and_spin_loops_are_explained_and_passed_over() {
    for (row, meaning) in [
        ("[Unknown],60,[Unknown]", "code without a name"),
        ("func@0x4011a0,60,app", "code without a name"),
        ("__kmp_wait_template,60,libiomp5.so", "threads waiting"),
        ("gomp_team_barrier_wait_end,60,libgomp.so.1", "threads waiting"),
        ("do_spin,60,app", "threads waiting"),
    ] {
        let sandbox = with_rows(&[&*format!("{row}; solve,30,app; parse,10,app"); 3]);
        let lead = lead(&sandbox);
        assert!(lead.starts_with("Optimise solve first.") && lead.contains(meaning), "{lead}");
        let name = row.split(',').next().unwrap();
        sandbox
            .query(&format!("whatif --function '{name}'"))
            .noting("would not give these gains")
            .noting(meaning);
    }
}

#[test]
fn the_lead_says_when_the_first_ranks_are_tied() {
    let rows = |f: u32| format!("f,{f},app; g,{},app", 100 - f);
    let [open, settled] = [[20, 80, 30, 74], [70, 80, 75, 85]]
        .map(|shares| lead(&with_rows(&shares.map(rows).each_ref().map(String::as_str))));
    assert!(open.starts_with("Start with f or g.") && open.contains("tied within noise"), "{open}");
    assert!(settled.starts_with("Optimise f first.") && !settled.contains("tied"), "{settled}");
    assert!(settled.contains("geometric mean of 4 instances"), "{settled}");
}

#[test]
fn a_gain_is_qualified_only_where_elapsed_time_differs_from_cpu_time() {
    let sentence = |elapsed: u32| {
        let sandbox = with_rows(&["f,60,app; g,20,app"]);
        sandbox.write("plan.csv", format!("instance,elapsed_time\ni0,{elapsed}\n"));
        sandbox.ok("ingest --runs plan.csv");
        sandbox.query("whatif --function f")
    };
    let alike = sentence(81).notes;
    assert_eq!(alike, "Making `f` 2 times as fast gives a speedup of 1.60×\n  CPU time  1.60×\n");
    sentence(10).noting("keep about 8.00 cores busy");
    sentence(160).noting("on a CPU for only 50% of their elapsed time");
}

#[test]
fn equal_ranks_give_the_gain_in_elapsed_time_only_if_each_keeps_one_core_busy() {
    let gain = |elapsed: u32| {
        let sandbox = Sandbox::new();
        for rank in 0..2 {
            sandbox.report(&format!("runs/a/{rank}.csv"), &[("f", 60.0), ("g", 20.0)]);
        }
        sandbox.write("plan.csv", format!("instance,elapsed_time\na,{elapsed}\n"));
        sandbox.ok("ingest runs --pattern {instance}/{part}.csv --runs plan.csv");
        sandbox.query("whatif --function f")
    };
    assert_close(gain(80).number("f", "elapsed_speedup"), 1.6);
    assert!(gain(20).noting("8.00 cores busy").row("f")["elapsed_speedup"].is_null());
}

#[test]
fn the_lead_weighs_one_instances_repeats_and_recommends_nothing_tiny() {
    let sandbox = Sandbox::new();
    for (repeat, share) in [60.0, 40.0, 53.0].into_iter().enumerate() {
        sandbox
            .report(&format!("x/{repeat}.csv"), &[("f", share), ("g", 99.9 - share), ("z", 0.1)]);
    }
    sandbox.ok("ingest x --pattern {instance}/{repeat}.csv");
    assert!(lead(&sandbox).starts_with("Start with f or g."), "{}", lead(&sandbox));

    let unnamed = lead(&with_rows(&["[Unknown],99,[Unknown]; main,1,app"]));
    assert!(unnamed.starts_with("No function is worth optimising"), "{unnamed}");
}
