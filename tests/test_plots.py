"""The figures and the report, from the committed records."""

import json
import os
import re
import shutil

import pytest
from matplotlib.table import Cell
from matplotlib.text import Text
from selenium import webdriver
from selenium.webdriver.common.by import By

from support import ROOT, t2, typed
from t2.base.wording import duration
from t2.bench.matrix import Selection
from t2_plots import draw, paper
from t2_plots.gallery import exhibits
from t2_plots.published import published_table, published_times
from t2_plots.records import load_records, size_of

NUMBERS = [f"3.{number}" for number in (*range(3, 13), 15, 16, 17)] + ["4.7", "5.2", "5.3", "6.4", "6.5", "6.6"]
HOSTILE = '$\\frac$ <script>document.title = "run"</script> & co'


def loaded(folder, machine=""):
    """The records as their files hold them, which makes variants easy to write."""
    return [record.as_json() for record in load_records(folder, machine)]


@pytest.fixture(scope="module")
def records():
    return loaded(ROOT / "results")


def records_of(preset):
    return loaded(ROOT / "results" / preset)


def find(records, name, size, backend, scheme, width=None):
    wanted = (name, size, backend, scheme, 2)
    return next(
        record
        for record in records
        for params in [record["params"]]
        if (
            record["benchmark"]["name"],
            size_of(typed(record)),
            params["backend"],
            params["scheme"],
            params["optimisation"],
        )
        == wanted
        and width in (None, record["benchmark"]["width"])
    )


def save(folder, records, name="own.jsonl"):
    (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))


def texts(name, records, published=True):
    figure = exhibits(published)[name].draw(list(map(typed, records)))
    return [text.get_text() for text in [*figure.findobj(Text), *(cell.get_text() for cell in figure.findobj(Cell))]]


@pytest.mark.slow
def test_everything_is_redrawn_from_the_committed_results(tmp_path):
    finished = t2("plot", "--out", tmp_path, cwd=ROOT)
    assert (finished.returncode, finished.stderr) == (0, "")
    for name in [
        "comparison",
        "table-3.1",
        "table-4.2",
        "table-5.1",
        "table-6.1",
        *(f"figure-{number}" for number in NUMBERS),
    ]:
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    page = (tmp_path / "report.html").read_text()
    assert page.count("data:image/png;base64,") == len(list(tmp_path.glob("*.png")))
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_the_full_preset_has_every_published_cell():
    full = Selection("full").cells()
    cells = {(c.benchmark, c.size.removesuffix(f", {c.width} bits"), c.backend.name, c.scheme) for c in full}
    subjects = {
        (f.number, s.published_name, s.domain, size): (s.benchmark, label)
        for f in paper.FIGURES
        for s in f.subjects
        for size, label in s.sizes.items()
    }
    for time in published_times():
        subject = subjects[time.figure.rstrip("ab"), time.benchmark, time.domain, time.size]
        assert (*subject, time.backend, time.scheme) in cells or time.outcome == "not supported", time


def test_a_figure_shows_measured_published_and_missing_cells_apart(records):
    seal = find(records, "euclidean_distance", "n = 64", "seal", "bfv") | {"samples": []}
    skipped = find(records, "euclidean_distance", "n = 64", "lattigo", "bfv") | {"status": "timeout", "skipped": True}
    shown = texts("figure-3.10", [seal, skipped])
    assert f"-O2: {duration(seal['seconds']['eval'])}" in shown
    assert "-O2: skipped, predicted over the time limit" in shown
    assert shown.count("-O2: not run") == 16
    assert "published: 313 ms" in shown
    assert any("another machine" in " ".join(text.split()) for text in shown)
    assert not any("published" in text for text in texts("figure-3.10", [seal], published=False))


def test_other_compilers_are_only_published(records):
    shown = texts("figure-3.17", records, published=False)
    assert {"Cingulata, TFHE", "Romeo, TFHE", "E3, TFHE", "Google Transpiler, TFHE"} <= set(shown)
    assert sum(text.startswith("published: ") for text in shown) == 8


def test_figures_take_one_machine_s_newest_secure_measurement(records, tmp_path, capsys):
    record = find(records, "euclidean_distance", "n = 64", "seal", "bfv") | {"date": "2030-01-01"}
    save(
        tmp_path,
        [
            record | {"seconds": record["seconds"] | {"eval": 99}, "date": "2020-01-01"},
            record,
            record | {"machine": record["machine"] | {"processor": "another"}, "date": "2000-01-01"},
            record | {"params": record["params"] | {"insecure": True}, "date": "2999-01-01"},
            record | {"status": "timeout", "reason": "too slow", "skipped": True, "date": "2040-01-01"},
        ],
    )
    assert loaded(tmp_path) == [record]
    assert "left out 1 older records" in capsys.readouterr().err
    save(tmp_path, [record | {"status": "wrong", "reason": "it differs", "date": "2050-01-01"}], "later.jsonl")
    assert [record["status"] for record in loaded(tmp_path)] == ["wrong"]


def test_figures_say_when_hosts_are_several_and_can_take_another_machine(records, tmp_path):
    seal, lattigo = (find(records, "euclidean_distance", "n = 64", name, "bfv") for name in ("seal", "lattigo"))
    older = seal | {"machine": seal["machine"] | {"processor": "Older CPU"}, "date": "2000-01-01"}
    save(tmp_path, [seal | {"host": "first"}, lattigo | {"host": "second"}, older])
    assert "2 machines, each" in " ".join(" ".join(texts("figure-3.10", loaded(tmp_path))).split())
    assert loaded(tmp_path, "older cpu") == [older]
    assert [record["host"] for record in loaded(tmp_path, "second")] == ["second"]


def test_the_later_chapters_show_measured_cells_beside_published_ones():
    records = records_of("dissertation")

    def cell(name, size):
        own = (record for record in records if record["params"]["encoding"] == "lut")
        return find(list(own), name, size, "tfhe", "cggi")

    def in_table(record):
        return f"{duration(record['seconds']['eval'])}\n{record['circuit']['bootstrap']:,} bootstraps"

    aes, simon = cell("aes", "with its key schedule"), cell("simon", "32/64, 32 rounds, decrypting")
    assert {in_table(simon), "60.9 s"} <= set(texts("table-4.2", records))
    assert {in_table(aes), "61,113", "not in the suite"} <= set(texts("table-5.1", records))
    assert {in_table(aes), "196,000"} <= set(texts("table-6.1", records))
    assert "196,000" not in texts("table-6.1", records, published=False)
    for_a_cycle = duration(cell("iscas", "s13207, 10 cycles")["seconds"]["eval"] / 10)
    assert f"-O2: {for_a_cycle}" in texts("figure-6.5", records)
    assert not any("lut" in text.split() for text in texts("figure-5.2", records))


def test_each_published_row_of_the_later_chapters_names_a_cell():
    cells = {(cell.benchmark, cell.size) for cell in Selection("dissertation").cells()}
    for row in (row for name in ("juliet", "romeo", "helm") for row in published_table(name) if row["benchmark"]):
        assert (row["benchmark"], row["size"] + f", {row['bits']} bits" * bool(row["bits"])) in cells


def test_records_of_the_first_release_still_plot_and_export(tmp_path):
    results = ROOT / "tests" / "released" / "records-1"
    written = draw(results, tmp_path, ["comparison", "3.10"])
    assert [path.name for path in written] == ["comparison.png", "comparison.pdf", "figure-3.10.png", "figure-3.10.pdf"]
    assert t2("export", "--results", results).stdout.count(",ok,") == len(load_records(results)) == 3


def test_plot_says_what_is_wrong(records, tmp_path):
    def complaint(*names):
        finished = t2("plot", "--results", tmp_path, "--out", tmp_path, *names)
        assert finished.returncode == 1
        return finished.stderr

    assert "holds no records" in complaint()
    save(tmp_path, [find(records, "euclidean_distance", "n = 64", "seal", "bfv")])
    assert "no record belongs to figure-3.5" in complaint("Fig. 3.5")
    assert "there is no figure named 'figure-3.13'" in complaint("3.13")
    (tmp_path / "new.jsonl").write_text('{"format": 2}')
    assert "new.jsonl:1: record format 2 needs a newer T2" in complaint()


@pytest.fixture
def browser(tmp_path):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver) and not os.environ.get("CI"):
        pytest.skip("this needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    for flag in ["--headless", "--disable-gpu", "--disable-quic", f"--user-data-dir={tmp_path / 'profile'}", *quiet]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_the_report_in_a_browser(records, tmp_path, browser):
    base = find(records, "euclidean_distance", "n = 64", "seal", "bfv")

    def variant(size, seconds):
        return base | {"benchmark": base["benchmark"] | {"size": size}, "seconds": base["seconds"] | {"eval": seconds}}

    failed = variant("n = 3", 0) | {"status": "error", "reason": HOSTILE}
    save(tmp_path, [variant("n = 64", 10), failed, variant("n = 128", 0.5), variant(HOSTILE, 9)])
    browser.get(draw(tmp_path, tmp_path, ["report"])[0].as_uri())

    def column(number):
        cells = browser.find_elements(By.CSS_SELECTOR, f"tbody tr:not([hidden]) td:nth-child({number})")
        return [cell.get_attribute("textContent") for cell in cells]

    assert browser.title == "T2 benchmark report"
    assert base["machine"]["processor"] in browser.find_element(By.TAG_NAME, "dl").text
    assert browser.execute_script("return [...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    heading = browser.find_element(By.XPATH, "//th[.='eval']/button")
    heading.click()
    assert column(9) == ["500 ms", "9 s", "10 s", ""]
    heading.click()
    assert column(2) == ["n = 64", HOSTILE, "n = 128", "n = 3"]
    browser.find_element(By.ID, "filter").send_keys("seal ERROR")
    assert column(18) == [HOSTILE]
    assert browser.get_log("browser") == []


def test_the_device_figure_gives_the_ratio_to_the_cpu(records):
    cpu = find(records, "crc8", "1-byte message", "tfhe", "cggi")
    gpu = cpu | {
        "params": cpu["params"] | {"device": "gpu", "gpus": ["a made-up GPU"]},
        "seconds": cpu["seconds"] | {"eval": cpu["seconds"]["eval"] / 40},
    }
    shown = texts("cpu-gpu", [cpu, gpu])
    assert sum(text.endswith(", 40x") for text in shown) == 1
    assert "a made-up GPU" in " ".join(" ".join(shown).split())


def test_a_gain_is_taken_at_the_largest_size_that_the_baseline_finished_and_capped(records):
    def cell(name, size, level, seconds, status="ok"):
        record = find(records, name, size, "seal", "bfv")
        timed = {"params": record["params"] | {"optimisation": level}, "seconds": record["seconds"] | {"eval": seconds}}
        return record | timed | {"status": status, "reason": "made up"}

    chosen = [
        *(cell("euclidean_distance", "n = 64", level, seconds) for level, seconds in [(0, 10), (2, 1)]),
        *(cell("euclidean_distance", "n = 128", level, 1, status) for level, status in [(0, "timeout"), (2, "ok")]),
        *(cell("crc8", "1-byte message", level, seconds) for level, seconds in [(0, 5000), (2, 1)]),
    ]
    assert {"mean gain 100x", "10x", "5,000x", "SEAL BFV (int 10x, bin 1,000x)"} <= set(texts("speedups", chosen))
    assert "mean gain none" in texts("speedups", [*chosen[:-1], chosen[-1] | {"status": "wrong"}])


def test_the_overview_shows_tables_at_the_size_of_the_bits(records):
    shown = texts("comparison", [record for record in records if record["benchmark"]["name"] == "batcher_sort"])
    sizes = dict(text.split(": ") for text in shown if text.startswith(("bits: ", "lookup tables: ")))
    assert sizes["bits"] == sizes["lookup tables"]


def test_the_bridging_figures_show_measured_times_and_gains():
    records = records_of("bridging")
    bits, bridged = (
        record["seconds"]["eval"]
        for encoding in ("bin", "bridged")
        for record in records
        if (record["benchmark"]["width"], record["params"]["encoding"], record["params"]["optimisation"])
        == (5, encoding, 0)
        and record["benchmark"]["name"] == "bridged_log"
    )
    assert f"-O0: {duration(bridged)}, {bits / bridged:.0f}x" in texts("bridging-figure-3", records)
    assert "-O0: refused as impractical" in texts("bridging-figure-2", records)


def test_published_rows_are_labelled_and_can_be_left_out():
    for name in ("bridging-table-1", "arithmetic-table-1", "radix-table-5", "radix-table-6", "radix-table-7"):
        records = records_of(name.split("-")[0])
        shown = [any(text.startswith("Published") for text in texts(name, records, flag)) for flag in (True, False)]
        assert shown == [True, False], name
    assert {"80-bit", "128-bit"} <= set(" ".join(texts("arithmetic-table-1", records_of("arithmetic"))).split())


def test_the_radix_tables_give_the_lanes_from_which_ckks_wins():
    records = records_of("radix")
    ckks, peer = (
        find(records, "radix_arithmetic", size, backend, scheme, 64)["seconds"]["eval"]
        for size, backend, scheme in [
            ("product, 16384 lanes", "lattigo", "ckks"),
            ("product, one lane", "tfhe-rs-integer", "cggi"),
        ]
    )
    shown = texts("radix-table-7", records, published=False)
    gain = shown.index(f"{peer * 16384 / ckks:,.0f}x")
    assert int(shown[gain + 1]) - 1 < ckks / peer <= int(shown[gain + 1])


def test_shifts_are_drawn_by_their_length():
    base = find(records_of("radix"), "radix_arithmetic", "sum, 16384 lanes", "lattigo", "ckks")
    shifts = [
        base
        | {"seconds": {"eval": 64 - steps}}
        | {
            "benchmark": base["benchmark"]
            | {"size": f"left shift by {steps}, 16384 lanes", "constants": {"STEPS": steps}}
        }
        for steps in (50, 2)
    ]
    (line,) = exhibits(True)["radix-figure-3"].draw(list(map(typed, shifts))).axes[0].lines
    assert line.get_xydata().tolist() == [[2, 62], [50, 14]]
