//! What `report` puts into its page. `tests/system/page` tests what a browser makes of it.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub struct Page {
    pub html: String,
    pub data: Value,
}

pub fn page(sandbox: &Sandbox, flags: &str) -> Page {
    sandbox.ok(&format!("report --output page.html {flags}"));
    let html = String::from_utf8(sandbox.read("page.html")).unwrap();
    let packed = html.split_once("id=\"packed-data\">").unwrap().1.split_once('<').unwrap().0;
    let mut text = String::new();
    let bytes = BASE64_STANDARD.decode(packed).unwrap();
    flate2::read::GzDecoder::new(&bytes[..]).read_to_string(&mut text).unwrap();
    Page { html, data: serde_json::from_str(&text).unwrap() }
}

impl Page {
    /// What depends on the clock that the page opens on.
    fn timing(&self) -> &Value {
        &self.data["timings"][0]
    }

    /// A question's answers. The first is about all the runs.
    fn answers(&self, question: &Value) -> &[Value] {
        self.data["questions"][question.as_u64().unwrap() as usize]["answers"].as_array().unwrap()
    }

    /// Each as `base>new`.
    fn comparisons(&self) -> Vec<String> {
        let comparisons = &self.data["comparisons"];
        let name =
            |side: &Value| comparisons["sides"][side.as_u64().unwrap() as usize]["name"].as_str();
        let pair = |comparison: &Value| {
            let sides = &comparison["sides"];
            format!("{}>{}", name(&sides[0]).unwrap(), name(&sides[1]).unwrap())
        };
        comparisons["computed"].as_array().unwrap().iter().map(pair).collect()
    }
}

#[test]
fn names_and_flags_are_text() {
    let (sandbox, name) = (Sandbox::new(), "</script><img src=x onerror=alert(1)>");
    sandbox.write("x.folded", format!("main;{name} 5\n"));
    sandbox.ok("ingest x.folded");
    let page = page(&sandbox, "--where \"instance <> '<img>'\"");
    assert!(page.html.contains("&lt;img") && !page.html.contains("<img"));
    assert_eq!(page.data["profiles"]["functions"][0][0], name);
}

#[test]
fn a_mistyped_flag_is_an_error_and_writes_nothing() {
    let sandbox = Sandbox::with_times(["old a 3", "new a 2"]);
    for (flags, cause) in [
        ("--base olde", "did you mean `old`"),
        ("--base old --new old", "both `old`"),
        ("--base old --config old", "nothing is like `old`"),
        ("--metric nothing", "no metric is named"),
        ("--over date", "no factor or tag"),
    ] {
        sandbox.fails(&format!("report --output page.html {flags}")).says(cause);
    }
    sandbox.run("report --output page.html --new old").exits(2);
    sandbox.run("report --output hotspots.db").exits(2);
    assert!(!sandbox.path("page.html").exists());
}

#[test]
fn every_config_is_compared_with_the_base_first() {
    let sandbox = Sandbox::with_times((1..=6).map(|config| format!("c{config} a {}", config + 1)));
    let compared = page(&sandbox, "--base c3 --new c5").comparisons();
    assert_eq!(compared[..5], ["c3>c5", "c3>c1", "c3>c2", "c3>c4", "c3>c6"]);
    assert_eq!(compared.len(), 6 * 5);
}

#[test]
fn the_values_of_a_factor_can_be_the_sides() {
    let lines = ["bind=a,n=1 x 9", "bind=b,n=1 x 7", "bind=a,n=4 x 3", "bind=b,n=4 x 2"];
    let page = page(&Sandbox::with_times(lines), "--base n=1 --new n=4");
    assert_eq!(page.comparisons()[0], "n=1>n=4");
    assert!(page.comparisons().contains(&"bind=a>bind=b".into()));
    // sqrt(3/9 * 2/7), over 2 pairs.
    let total = &page.answers(&page.data["comparisons"]["computed"][0]["functions"])[0]["rows"][0];
    assert_eq!([&total[2], &total[3]], [&json!(2), &json!(0.308_606_7)]);
}

#[test]
fn each_family_and_each_quantile_has_its_own_ratio() {
    let old = ["a", "b", "c", "d"].map(|instance| format!("old {instance} 4"));
    let new = ["a 1", "b 4", "c 8", "d 32"].map(|time| format!("new {time}"));
    let sandbox = Sandbox::with_times([old, new].concat());
    sandbox.write("features.csv", "instance,size,family\na,1,x\nb,2,x\nc,3,y\nd,3,y\n");
    sandbox.ok("features features.csv");
    let ratios = |flags: &str| {
        let page = page(&sandbox, flags);
        let answers = page.answers(&page.data["comparisons"]["computed"][0]["functions"]);
        answers.iter().map(|answer| answer["rows"][0][3].as_f64().unwrap()).collect::<Vec<_>>()
    };
    // All runs, the two families, and the sizes 1 and 2. The size 3 has the runs of `y`.
    assert_eq!(ratios("")[1..], [0.5, 4.0, 0.25, 1.0]);
    assert_eq!(ratios("--where \"instance <> 'd'\"")[1..3], [0.5, 2.0]);
}

#[test]
fn a_table_of_times_without_profiles_gets_a_page() {
    let sandbox = Sandbox::new();
    sandbox.write("times.csv", "instance,threads,elapsed_time\na,1,8\na,2,5\n");
    sandbox.ok("ingest --runs times.csv --factors threads");
    let page = page(&sandbox, "");
    assert_eq!(page.timing()["clock"]["values"], json!([8.0, 5.0]));
    assert!(
        page.data["profiles"]["shares"]["error"]["fix"].as_str().unwrap().contains("perf report")
    );
    let points = &page.timing()["sweeps"]["series"][0]["curves"]["points"];
    assert_eq!(points, &json!([[0, null, 1.0, false], [1, null, 2.0, false]]));
}

#[test]
fn a_sweep_over_workers_has_a_history_only_on_request() {
    let sandbox = Sandbox::with_times(["threads=1 a 8", "threads=2 a 5", "threads=4 a 3"]);
    let has_history = |flags: &str| {
        let page = page(&sandbox, flags);
        page.answers(&page.data["comparisons"]["history"])[0]["error"].is_null()
    };
    assert!(!has_history("") && has_history("--over threads"));
}

#[test]
fn the_fields_that_tell_how_a_run_ended_are_known() {
    let sandbox = Sandbox::new();
    let rows =
        "old,a,ok,1,done,x,7\nold,b,ok,2,done,y,7\nnew,a,ok,3,done,y,8\nnew,b,timeout,9,cut,x,8\n";
    sandbox.write("times.csv", format!("config,instance,status,elapsed,end,host,build\n{rows}"));
    sandbox.ok("ingest --runs times.csv");
    let data = page(&sandbox, "").data;
    let name = |field: &Value| data["fields"][field.as_u64().unwrap() as usize]["name"].clone();
    let names: Vec<_> = data["outcome_fields"].as_array().unwrap().iter().map(name).collect();
    assert_eq!(names, ["status", "elapsed", "end"]);
}

#[test]
fn the_rows_follow_by() {
    let page = page(&Sandbox::solver(), "--by module --where \"family = 'php'\"");
    assert!(page.html.contains("Optimise <code title=\"libcadical.so.3.0.1\">"));
    assert_eq!(page.data["command"]["grouping"], json!(["--by", "module"]));
    assert!(
        page.answers(&page.data["asked"]["cpi"])[0]["error"]["fix"]
            .as_str()
            .unwrap()
            .contains("perf stat")
    );
}

#[test]
fn the_data_of_a_deep_call_tree_grows_with_its_frames_and_not_their_square() {
    let bytes = |depth: usize| {
        let row = |level: usize| format!("{}f{level},1,app\n", " ".repeat(level));
        let rows: String = (1..=depth).map(row).collect();
        let sandbox =
            Sandbox::with_report(format!("Function Stack,CPU Time:Self,Module\nTotal,0,\n{rows}"));
        page(&sandbox, "").data.to_string().len()
    };
    assert!(bytes(6000) < 5 * bytes(1500));
}
