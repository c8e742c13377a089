"""Facts that change a conclusion are shown with it, under any selection and in saved figures."""

from xml.etree import ElementTree

import pytest

HEADER = "Function,CPU Time,Module\n"
WAITING = "waiting for a core is subtracted"


@pytest.fixture
def faulty(report, table):
    """Two threads crash on `c`, and give another answer on `d`."""
    ends = {("c", 2): "failed,", ("d", 2): "ok,99"}
    rows = [
        f"{name},{threads},{repeat},{8 / threads},{ends.get((name, threads), 'ok,3')}"
        for name in "abcd"
        for threads in [1, 2]
        for repeat in [1, 2]
    ]
    table("instance,threads,repeat,elapsed,status,answer", rows, "--factors", "threads")
    return report.write()


def saved(report, plot):
    markup = report.save(report.page.locator(f"[data-plot={plot}] .save"))
    texts = ElementTree.fromstring(markup).iter("{http://www.w3.org/2000/svg}text")
    return " ".join(text.text or "" for text in texts)


@pytest.mark.parametrize("state", [{}, {"in_instance": ["a", "c", "d"]}])
def test_a_sweep_leads_with_changed_answers_and_failures(faulty, state):
    verdict = faulty.open(view="sweeps", **state).text("#speedup .conclusion")
    assert verdict.startswith("The answer changes on 1 series")
    assert "d at threads=2" in verdict and "c at threads=2" in verdict and "2.00×" in verdict
    assert "2 runs with another answer" in faulty.text("#speedup .notes")
    assert "The answer changes on 1 series" in saved(faulty, "speed-up")
    assert [text for text in faulty.cell_texts() if "≠" in text] == ["8.00 ≠", "4.00 ≠"]
    assert "d (3 under threads=1, 99 under threads=2)" in saved(faulty, "grid")


def test_an_answer_is_judged_only_among_the_selected_runs(faulty):
    assert "The answer may change" in faulty.open(view="sweeps", in_repeat=1).text("#speedup")
    assert "≠" not in faulty.open(view="sweeps", in_instance=["a", "b"]).text()
    assert faulty.text("#speedup .lead") == "The speedup from threads=1 to threads=2 is 2.00×"


def test_the_plots_of_a_comparison_show_a_changed_answer(faulty):
    assert faulty.open(view="compare").series("scatter")["changed answer (1)"] == [(8, 4)]
    assert "3 became 99" in saved(faulty, "scatter")
    assert "answers differ on d" in faulty.text("[data-plot=cactus]")


def test_the_opening_view_names_failures_and_changed_answers(faulty):
    faults = faulty.open().text("#faults")
    assert "disagree on the answer of 1 instance" in faults
    assert "failed 2 runs: c under threads=2" in faults
    assert faulty.open(in_instance="c").text("#faults .lead") == "2 of 4 runs did not finish"
    assert faulty.open(in_instance="a").page.locator("#faults").count() == 0


def test_every_elapsed_time_says_whether_waiting_is_subtracted(report, hotspotdb, load):
    runs = [(name, threads) for name in "abc" for threads in [1, 2]]
    load({f"threads={n}/{name}/1.csv": f"{HEADER}f,4,app\n" for name, n in runs})
    rows = "".join(f"threads={n},{name},8,{4 * (name == 'a')}\n" for name, n in runs)
    (hotspotdb.folder / "times.csv").write_text("config,instance,elapsed,Queue Delay\n" + rows)
    hotspotdb("ingest", "--runs", "times.csv")
    report.write().open(view="all", in_instance=["a", "b"])
    for part in ["#verdict", "[data-plot=scatter]", "[data-plot=cactus]", "#speedup", "#grid"]:
        assert WAITING in report.text(part), part
    assert [row["elapsed_time"] for row in report.rows("instances")] == [8, 8]
    assert WAITING not in report.open(view="all", in_instance=["b", "c"]).text()
    run = report.open(view="instance", instance="a").rows("runs")[0]
    assert run["less_waiting"] < run["elapsed_time"] == 8


def test_warnings_have_their_text_and_a_long_list_is_folded(report, hotspotdb, load):
    files = {f"old/instance{n}/1.csv": f"{HEADER}f,0.02,app\n" for n in range(30)}
    load(files)
    (hotspotdb.folder / "runs/old/instance0/1.csv").write_text(f"{HEADER}f,9,app\ncut")
    hotspotdb.run("ingest", "runs", "--pattern", "{config}/{instance}/{repeat}.*")
    (stored,) = hotspotdb.query("SELECT message FROM problems")
    cause = stored["message"].splitlines()[0]
    assert f"Warning: {cause}" in saved(report.write().open(), "heat-map")
    (row,) = report.open(view="gaps").rows("warnings")
    assert row["message"].startswith(f"{cause}; cause: ")
    assert "hotspotdb status" not in report.text("#gaps .notes")
    assert "instance9" not in report.text("#gaps")
    assert "instance9" in report.click("#gaps summary").text("#gaps")


def test_a_verdict_by_elapsed_time_names_that_clock(report, table):
    rows = [
        f"{config},i{n},{repeat},{elapsed * noise},{noise}"
        for config, elapsed in [("old", 2), ("new", 6)]
        for n in range(4)
        for repeat, noise in enumerate([0.99, 1, 1.01])
    ]
    table("config,instance,repeat,elapsed,cpu_time", rows)
    report.write().open(view="compare", base="old", new="new")
    assert report.text("#pairs-table").count("slower: 3.00× in elapsed time") == 4


@pytest.mark.parametrize("state", [{}, {"in_threads": [4, 16]}])
def test_cpu_time_over_threads_has_a_caution_and_no_best_value(sweep, state):
    verdict = sweep.open(view="sweeps", clock="CPU time", **state).text("#speedup .conclusion")
    assert "as high at" in verdict and "adds up over the workers" in verdict
    assert sweep.page.locator("#best").count() == 0


def test_the_scripts_speedup_has_the_words_of_the_command(sweep):
    verdict = sweep.open(view="sweeps", in_threads=[4, 16]).text("#speedup .conclusion")
    assert verdict in sweep.printed("speedup", "--over", "threads", "--where", "threads IN (4, 16)")


def test_a_small_lead_makes_no_best_value(report, table):
    table("instance,block,elapsed", ["a,16,8", "a,64,8.1"], "--factors", "block")
    assert report.write().open(view="sweeps").text("#best").startswith("No value is clearly best")


def test_one_config_has_its_hottest_function(report, load):
    load({f"{config}/a/1.csv": f"{HEADER}in_{config},2,app\n" for config in ["old", "new"]})
    assert report.write().open(in_config="new").text("#hottest .lead").startswith("in_new is hot")
