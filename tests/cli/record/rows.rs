//! `record --instances`, whose instances are the rows of a table.

use super::slurm_stand_in::Slurm;
use super::{text, with_scripts};
use crate::sandbox::Sandbox;

const AREAS: &str = "SELECT instance, value FROM run_metrics WHERE metric = 'area' ORDER BY 2";
const WIDTHS: &str = "SELECT instance, value FROM features WHERE name = 'width' ORDER BY 2";

fn with_plan(plan: &str) -> Sandbox {
    with_scripts(&[("plan.csv", plan), ("area", "echo $* >> ran; echo area $(($1 * $2))")])
}

fn record(flags: &str) -> String {
    format!(
        "record --instances plan.csv --profiler none --extract 'area=area (\\d+)' {flags} -- sh area {{width}} {{height}}"
    )
}

#[test]
fn only_a_changed_argument_is_a_changed_input() {
    let sandbox = with_plan("instance,width,height\nsmall,2,3\n");
    sandbox.ok(&record(""));
    sandbox.write("plan.csv", "instance,width,height,family\nsmall,2,3,x\nlarge,20,30,y\n");
    assert!(!sandbox.ok(&record("")).stderr.contains("changed"));
    assert_eq!(text(&sandbox, "ran"), "2 3\n20 30\n");

    sandbox.write("plan.csv", "instance,width,height\nsmall,4,3\nlarge,20,30\n");
    sandbox.ok(&record("")).says("1 row has changed");
    assert_eq!(
        [AREAS, WIDTHS].map(|sql| sandbox.sql(sql)),
        ["small|6 large|600", "small|2 large|20"]
    );
    sandbox.ok(&record("--replace"));
    std::fs::remove_file(sandbox.path("hotspots.db")).unwrap();
    sandbox.ok("ingest results");
    assert_eq!(
        [AREAS, WIDTHS].map(|sql| sandbox.sql(sql)),
        ["small|12 large|600", "small|4 large|20"]
    );
}

#[test]
fn rows_without_names_are_named_by_their_arguments_and_keep_those_names() {
    let sandbox = with_plan("Width,height\n2,3\n4,3\n");
    sandbox.ok(&record(""));
    sandbox.write("plan.csv", "Width,height\n2,3\n4,3\n4,5\n");
    sandbox.ok(&record(""));
    assert_eq!(sandbox.sql(AREAS), "2|6 4|12 Width=4,height=5|20");
}

#[test]
fn the_program_gets_plain_numbers_or_the_table_is_refused() {
    let sandbox = with_plan("instance;rate;seed\na;1,5;007\n");
    let echo = "record --instances plan.csv --profiler none -- echo {rate} {seed}";
    sandbox.ok(echo).says("as `1.5` for `1,5`");
    assert_eq!(text(&sandbox, "results/default/a/1/stdout.txt"), "1.5 007\n");
    for (plan, fault) in [
        ("instance,rate,seed\nb,\"4,4\",1\n", "plan.csv:2: `rate` is `4,4`"),
        ("instance,rate,seed\nb,1,1\nc,,1\n", "plan.csv:3: `rate` is empty"),
        ("instance,rate,seed\nb,1,1\nb,2,1\n", "listed twice"),
    ] {
        sandbox.write("plan.csv", plan);
        sandbox.fails(echo).says(fault);
    }
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "1");
}

#[test]
fn a_column_of_inputs_counts_by_their_content() {
    let sandbox = with_scripts(&[("plan.csv", "instance,input\na,a.sh\n"), ("a.sh", "true")]);
    let record = "record --instances plan.csv --profiler none -- sh";
    sandbox.ok(record);
    assert_eq!(sandbox.sql("SELECT value FROM features WHERE name = 'input_bytes'"), "4");
    sandbox.write("a.sh", "exit 0");
    sandbox.ok(record).says("1 row has changed");
}

#[test]
fn no_secret_of_a_row_is_stored() {
    let plan = "user,login,password,url\nme,hunter2222,swordfish9,db://me:tiger1234@host\n";
    let sandbox = with_plan(plan);
    sandbox.ok(
        "record --instances plan.csv --profiler none -- echo --secret {login} {password} {url}",
    );
    let mut files = sandbox.files_below("results");
    files.insert("database".to_owned(), sandbox.read("hotspots.db"));
    for (name, bytes) in files {
        let content = String::from_utf8_lossy(&bytes);
        assert!(
            ["hunter2222", "swordfish9", "tiger1234"]
                .iter()
                .all(|secret| !content.contains(secret)),
            "{name}"
        );
    }
}

#[test]
fn a_race_knows_the_expected_answers_and_leaves_out_an_excluded_instance() {
    let rows = (0..30).map(|number| format!("i{number},yes\n")).collect::<String>();
    let script = "case $1 in a) echo cost 1; echo s no;; *) echo cost 20; echo s yes;; esac";
    let sandbox = with_scripts(&[("solve", script)]);
    sandbox.write("plan.csv", format!("instance,kind\n{rows}"));
    sandbox.write("known.csv", format!("instance,expected_answer\n{rows}"));
    let race = "record --instances plan.csv --features known.csv --param s=a,b --timeout 1000 --race --metric cost \
                --better lower --extract 'cost=cost (\\S+)' --answer '^s (.+)' --profiler none -- sh solve {s} {instance}";
    sandbox.fails(race).says("`s=b` wins").says("10 ok, 40 skipped, 10 wrong answer");
    sandbox.ok(&format!("exclude --instance {}", sandbox.sql("SELECT min(instance) FROM runs")));
    sandbox.fails(race).says("leaves out 2 excluded runs").says("`s=b` wins");
}

#[test]
fn slurm_tasks_get_their_rows() {
    let slurm = Slurm::new(
        "",
        &[("plan.csv", "instance,input,width\na,a.sh,2\n"), ("a.sh", "echo $0 >> ran")],
    );
    slurm.record("--instances plan.csv --tag site=x").exits(0);
    slurm.run_all();
    assert_eq!(text(&slurm.sandbox, "ran"), "a.sh\n");
    assert_eq!(slurm.sandbox.sql(WIDTHS), "a|2");
    assert_eq!(slurm.sandbox.sql("SELECT value FROM tags WHERE name = 'site'"), "x");
}

#[test]
fn a_single_column_needs_only_a_name_that_the_command_uses() {
    let command = "record --instances plan.csv --profiler none -- sh area {n} 1";
    for plan in [
        "n\n20000000\n3\n",
        "\u{feff}Sizes\r\n\r\n\"N\"\r\n\"20000000\"\r\n\"3\"",
        "n;\n20000000;\n3;\n",
        "\"n\"\n\"1\" 20000000\n\"2\" 3\n",
    ] {
        let sandbox = with_plan(plan);
        sandbox.ok(command);
        assert_eq!(text(&sandbox, "ran"), "20000000 1\n3 1\n", "{plan}");
    }
    with_plan("20000000\n3\n").fails(command).says("a single column needs the name");
    with_plan("n\n2,3\n4,5\n").fails(command).says("two ways");
}
