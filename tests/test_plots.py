"""The figures and the report, from the committed records."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
from itertools import pairwise

import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support import ROOT, t2, t2_here, typed
from t2.base.wording import duration
from t2.bench import concrete_peer, heir_peer
from t2.bench.matrix import Selection
from t2.bench.orion_peer import NETWORKS
from t2.bench.suite import benchmark_folders
from t2_plots import draw
from t2_plots.chart import PUBLISHED, Gap
from t2_plots.exhibits import paper, rivals
from t2_plots.gallery import EXHIBITS, Gallery
from t2_plots.published import published_table, published_times
from t2_plots.records import Sources, size_of
from t2_plots.rendering.page import ONE_COLUMN, TALLEST, TWO_COLUMNS, page_style
from t2_plots.style import LIBRARIES

NUMBERS = [f"3.{number}" for number in (*range(3, 13), 15, 16, 17)] + ["4.7", "5.2", "5.3", "6.4", "6.5", "6.6"]
RELEASED_NAMES = [
    *("comparison", "speedups", "cpu-gpu", "chi-squared", "fibonacci", "arithmetic-table-1", "radix-figure-3"),
    *(f"figure-{number}" for number in NUMBERS),
    *(f"table-{number}" for number in ("3.1", "4.2", "5.1", "6.1")),
    *(f"bridging-{name}" for name in ("figure-1", "figure-2", "figure-3", "figure-4", "table-1")),
    *(f"radix-table-{number}" for number in (5, 6, 7)),
]
HOSTILE = "$\\frac$ <script>document.title = \"run\"</script> & 'co'"


def loaded(folder, machine=""):
    """The records as their files hold them, which makes variants easy to write."""
    return [record.as_json() for record in Sources(folder, machine).latest[""]]


@pytest.fixture(scope="module")
def committed():
    return Gallery(ROOT / "results", "", with_published=True)


@pytest.fixture(scope="module")
def records(committed):
    return [record.as_json() for record in committed.sources.latest[""]]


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


def built(name, records, published=True):
    return EXHIBITS[name].build(list(map(typed, records)), published)


def from_committed(gallery, name, published=True):
    return gallery.exhibits[name].build(gallery.records[name], published)


def texts(table):
    return [text for line in table.lines() for text in line.texts]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    out = tmp_path_factory.mktemp("figures")
    finished = t2("plot", "--out", out, cwd=ROOT)
    assert finished.returncode == 0, finished.stderr
    return out, finished.stderr


@pytest.mark.slow
def test_everything_is_redrawn_from_the_committed_results(everything, committed):
    out, messages = everything
    for name in EXHIBITS:
        if not re.search(rf"^  {re.escape(name)} +t2 bench ", messages, re.M):
            assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
            assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    page = (out / "report.html").read_text()
    assert {name.removeprefix("benchmark-") for name in committed.benchmarks} >= set(benchmark_folders())
    assert page.count("data:image/png;base64,") == len(list(out.glob("*.png"))) + len(committed.benchmarks)
    assert not re.search(r'(src|href)="(?!data:|#)', page)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="this needs pdflatex")
def test_everything_fits_a_two_column_document(everything):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "figures"]
    log = subprocess.run(command, cwd=everything[0], capture_output=True, check=True).stdout
    assert not re.findall(rb"Overfull.*|Float too large.*", log)


def test_the_released_names_remain():
    assert set(RELEASED_NAMES) <= EXHIBITS.keys()


@pytest.mark.parametrize("name", EXHIBITS)
def test_a_figure_fits_the_page_in_readable_type(committed, name):
    if not committed.can_draw(name):
        words = shlex.split(committed.command_for(EXHIBITS[name]))
        assert t2_here(*words[1:], "--list").stdout
        return
    with page_style():
        figure = committed.draw(name).figure
        drawn = figure.get_tightbbox()
    width, height = figure.get_size_inches()
    assert ONE_COLUMN <= width + 1e-9 <= TWO_COLUMNS + 1e-6
    assert height <= TALLEST
    assert min(drawn.x0, drawn.y0, width - drawn.x1, height - drawn.y1) > -0.02
    assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 7


def test_the_libraries_differ_in_grey_and_by_marker():
    def lightness(colour):
        red, green, blue = (part**2.2 for part in to_rgb(colour))
        return 116 * (0.2126 * red + 0.7152 * green + 0.0722 * blue) ** (1 / 3) - 16

    greys = sorted(lightness(look.colour) for look in LIBRARIES.values())
    assert min(lighter - darker for darker, lighter in pairwise(greys)) >= 12
    assert len({look.marker for look in LIBRARIES.values()}) == len(LIBRARIES)


def test_columns_and_whiskers_stand_at_their_times_on_an_axis_that_ends_near_them(committed):
    with page_style():
        drawing = committed.draw("figure-3.8")
    for axes, panel in zip(drawing.figure.axes, drawing.content.panels, strict=True):
        ours = [point for point in panel.points if point.number and point.layer != PUBLISHED]
        tops = sorted(patch.get_y() + patch.get_height() for patch in axes.patches if patch.get_fill())
        assert tops == pytest.approx(sorted(point.number for point in ours))
        upright = {(low[1], high[1]) for lines in axes.collections for low, high in lines.get_segments()}
        assert {point.spread for point in ours if point.spread} <= upright
        assert axes.get_ylim()[1] < 5 * max(point.number or 0 for point in panel.points)


def test_the_records_cover_every_benchmark(committed):
    beside_orion = {f"orion_{name.lower()}" for name in NETWORKS}
    beside_heir = {kernel.describe().name for kernel in heir_peer.KERNELS}
    expected = {*benchmark_folders(), *beside_orion, *beside_heir, concrete_peer.BENCHMARK}
    assert {name.removeprefix("benchmark-") for name in committed.benchmarks} == expected


def test_the_full_preset_has_every_published_cell():
    full = Selection("full").cells()
    cells = {(c.benchmark, c.size.removesuffix(f", {c.width} bits"), c.backend.name, c.scheme) for c in full}
    subjects = {
        (f.number, s.published_name, s.domain, size.published): (s.benchmark, size.label)
        for f in (*paper.FIGURES, *rivals.FIGURES)
        for s in f.subjects
        for size in s.sizes
    }
    for time in published_times():
        subject = subjects[time.figure.rstrip("ab"), time.benchmark, time.domain, time.size]
        assert (*subject, time.backend, time.scheme) in cells or time.outcome == "not supported", time


def test_a_figure_shows_measured_published_and_missing_cells_apart(records):
    seal = find(records, "euclidean_distance", "n = 64", "seal", "bfv")
    skipped = find(records, "euclidean_distance", "n = 64", "lattigo", "bfv") | {"status": "timeout", "skipped": True}
    chart = built("figure-3.10", [seal, skipped])
    values = {(point.group, str(point.series), point.layer): point.value for point in chart.points}
    assert values["64", "SEAL BFV", 2] == seal["seconds"]["eval"]
    assert values["64", "SEAL BFV", PUBLISHED] == 0.313
    assert values["64", "Lattigo BFV", 2] == Gap.OVER_LIMIT
    assert list(values.values()).count(Gap.NOT_RUN) == 16
    assert "another machine" in chart.caption
    alone = built("figure-3.10", [seal], published=False)
    assert PUBLISHED not in {point.layer for point in alone.points}
    assert "published" not in alone.caption


def test_the_two_doubtful_times_are_marked(committed):
    chart = from_committed(committed, "figure-3.8")
    assert [point.number for point in chart.points if point.note == "?"] == [0.123902, 10.735]
    assert "mistyped" in chart.caption


def test_other_compilers_are_only_published(committed):
    points = from_committed(committed, "figure-3.17", published=False).points
    published = [point.group for point in points if point.layer == PUBLISHED]
    assert sorted(published) == sorted(["Cingulata", "Romeo", "E3", "Google Transpiler"] * 2)


def test_tenseal_is_shown_as_measured_only_from_the_same_machine(records, tmp_path):
    def tenseal(peers):
        save(tmp_path, peers, "peers/peers.jsonl")
        points = from_committed(Gallery(tmp_path, "", with_published=True), "figure-3.15").points
        return sorted(point.number for point in points if point.group == "TenSEAL" and point.layer != PUBLISHED)

    (tmp_path / "peers").mkdir()
    ours = find(records, "matrix_product", "16 x 16, entries to 9", "seal", "bfv")
    save(tmp_path, [ours])
    peers = [
        ours | {"params": ours["params"] | {"backend": "tenseal-vector"}, "seconds": ours["seconds"] | {"eval": 7}}
    ]
    assert tenseal(peers) == [7]
    assert tenseal([peer | {"machine": peer["machine"] | {"cores": 64}} for peer in peers]) == []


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
    assert "2 machines, each" in built("figure-3.10", loaded(tmp_path)).caption
    assert loaded(tmp_path, "older cpu") == [older]
    assert [record["host"] for record in loaded(tmp_path, "second")] == ["second"]


def test_the_later_chapters_show_measured_cells_beside_published_ones(committed):
    on_tables = [record for record in records_of("dissertation") if record["params"]["encoding"] == "lut"]

    def in_table(name, size):
        record = find(on_tables, name, size, "tfhe", "cggi")
        return {duration(record["seconds"]["eval"]), f"{record['circuit']['bootstrap']:,}"}

    aes, simon = in_table("aes", "with its key schedule"), in_table("simon", "32/64, 32 rounds, decrypting")
    assert {*simon, "60.9 s"} <= set(texts(from_committed(committed, "table-4.2")))
    assert {*aes, "61,113"} <= set(texts(from_committed(committed, "table-5.1")))
    assert {*aes, "196,000"} <= set(texts(from_committed(committed, "table-6.1")))
    assert "196,000" not in texts(from_committed(committed, "table-6.1", published=False))
    for_a_cycle = find(on_tables, "iscas", "s13207, 10 cycles", "tfhe", "cggi")["seconds"]["eval"] / 10
    assert for_a_cycle in [point.number for point in from_committed(committed, "figure-6.5").points]
    assert {point.series.detail for point in from_committed(committed, "figure-5.2").points} == {"bits"}


def test_each_published_row_of_the_later_chapters_names_a_cell():
    cells = {(cell.benchmark, cell.size) for cell in Selection("dissertation").cells()}
    for row in (row for name in ("juliet", "romeo", "helm") for row in published_table(name) if row["benchmark"]):
        assert (row["benchmark"], row["size"] + f", {row['bits']} bits" * bool(row["bits"])) in cells


def test_records_of_the_first_release_still_plot_and_export(tmp_path):
    results = ROOT / "tests" / "released" / "records-1"
    written = draw(results, tmp_path, ["comparison", "3.10"])
    suffixes = ("png", "pdf", "svg", "txt", "csv", "tex")
    assert [path.name for path in written] == [
        f"{name}.{end}" for name in ("comparison", "figure-3.10") for end in suffixes
    ]
    assert t2("export", "--results", results).stdout.count(",ok,") == len(loaded(results)) == 3


def test_a_table_comes_as_latex_markdown_and_numbers(tmp_path):
    record = find(records_of("radix"), "radix_arithmetic", "sum, 32768 lanes", "lattigo", "ckks")
    seconds = record["seconds"]["eval"]
    draw(ROOT / "results" / "radix", tmp_path, ["radix-table-5"])
    assert (
        f"sum & {record['circuit']['bootstrap']} & 32,768 & {duration(seconds)} & "
        in (tmp_path / "radix-table-5.tex").read_text()
    )
    assert re.search(
        rf"^\| sum +\| +\d+ \| +32,768 \| +{duration(seconds)} \|", (tmp_path / "radix-table-5.md").read_text(), re.M
    )
    with (tmp_path / "radix-table-5.csv").open(newline="") as file:
        assert float(next(csv.DictReader(file))["latency (seconds)"]) == seconds


def test_plot_says_what_is_wrong_and_draws_the_rest(records, tmp_path):
    def complaint(*names):
        finished = t2_here("plot", "--results", tmp_path, "--out", tmp_path, *names)
        assert finished.returncode == 1
        return finished.stderr

    assert "holds no records" in complaint()
    save(tmp_path, [find(records, "euclidean_distance", "n = 64", "seal", "bfv")])
    assert "no record belongs to figure-3.5; `t2 bench --preset full --benchmark crc8" in complaint("Fig. 3.5", "3.10")
    assert (tmp_path / "figure-3.10.pdf").exists()
    assert "there is no figure named 'figure-3.13'" in complaint("3.13")
    unnamed = t2_here("plot", "--results", tmp_path, "--out", tmp_path)
    assert unnamed.returncode == 0
    assert re.search(rf"cpu-gpu +t2 bench --preset gpu --out {re.escape(str(tmp_path))}\n", unnamed.stderr)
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

    def variant(size, seconds, instances=1, keys=1e6, **params):
        return base | {
            "benchmark": base["benchmark"] | {"size": size},
            "seconds": base["seconds"] | {"eval": seconds},
            "bytes": base["bytes"] | {"keys": keys, "inputs": 1e12 / keys},
            "circuit": base["circuit"] | {"instances": instances},
            "params": base["params"] | params,
        }

    failed = variant("n = 3", 0, optimisation=0) | {"status": "error", "reason": HOSTILE}
    save(tmp_path, [variant("n = 64", 10, 100, 2e7), failed, variant("n = 128", 0.5, keys=3e6, backend="lattigo")])
    elsewhere = variant(HOSTILE, 9, keys=5e5, encoding="fp") | {"machine": base["machine"] | {"processor": "Other CPU"}}
    elsewhere["benchmark"] |= {"name": "other", "title": HOSTILE}
    (tmp_path / "more").mkdir()
    save(tmp_path, [elsewhere], "more/own.jsonl")
    browser.get(draw(tmp_path, tmp_path, ["report"])[0].as_uri())
    headings = [heading.text for heading in browser.find_elements(By.CSS_SELECTOR, "#cells th")]

    def column(name):
        place = f"#cells tbody tr:not([hidden]) td:nth-child({headings.index(name) + 1})"
        return [cell.get_attribute("textContent") for cell in browser.find_elements(By.CSS_SELECTOR, place)]

    def sorted_by(name):
        browser.find_element(By.XPATH, f"//th[.='{name}']/button").click()
        return column("size")

    def filtered(name, value):
        choice = Select(browser.find_element(By.NAME, name))
        choice.select_by_index([option.get_attribute("value") for option in choice.options].index(value))
        shown = column("size"), len(browser.find_elements(By.CSS_SELECTOR, "figure:not([hidden])"))
        choice.select_by_index(0)
        return shown

    assert browser.title == "T2 benchmark report"
    machines = browser.find_element(By.ID, "machines").text
    assert base["machine"]["processor"] in machines
    assert "Other CPU" in machines
    images = browser.execute_script("return [...document.images].map(image => image.naturalWidth > 0)")
    assert len(images) > 2
    assert all(images)
    assert sorted_by("latency") == ["n = 128", HOSTILE, "n = 64", "n = 3"]
    assert column("latency") == ["500 ms", "9 s", "10 s", ""]
    assert sorted_by("latency") == ["n = 64", HOSTILE, "n = 128", "n = 3"]
    assert sorted_by("throughput") == [HOSTILE, "n = 128", "n = 64", "n = 3"]
    assert sorted_by("keys") == [HOSTILE, "n = 3", "n = 128", "n = 64"]
    assert sorted_by("upload") == ["n = 64", "n = 128", "n = 3", HOSTILE]
    assert filtered("benchmark", HOSTILE) == ([HOSTILE], 1)
    assert filtered("library", "Lattigo") == (["n = 128"], len(images))
    assert filtered("encoding", "fp")[0] == filtered("machine", "2")[0] == [HOSTILE]
    assert filtered("level", "-O0")[0] == ["n = 3"]
    browser.find_element(By.ID, "filter").send_keys("seal ERROR")
    assert column("reason") == [HOSTILE]
    assert browser.get_log("browser") == []


def test_the_device_figure_gives_the_ratio_to_the_cpu_only_where_there_is_one(records, tmp_path):
    cpu = find(records, "crc8", "1-byte message", "tfhe", "cggi")
    gpu = cpu | {
        "params": cpu["params"] | {"device": "gpu", "gpus": ["a made-up GPU"]},
        "seconds": cpu["seconds"] | {"eval": cpu["seconds"]["eval"] / 40},
    }
    save(tmp_path, [cpu, gpu])
    with page_style():
        drawing = Gallery(tmp_path, "", with_published=True).draw("cpu-gpu")
    assert [text.get_text() for text in drawing.figure.findobj(Text)].count("40x") == 1
    assert "a made-up GPU" in drawing.caption
    assert "gain" in drawing.caption
    assert "gain" not in built("cpu-gpu", [gpu]).caption


def test_a_gain_is_taken_at_the_largest_size_that_the_baseline_finished_and_capped(records):
    def cell(name, size, level, seconds, status="ok"):
        record = find(records, name, size, "seal", "bfv")
        timed = {"params": record["params"] | {"optimisation": level}, "seconds": record["seconds"] | {"eval": seconds}}
        return record | timed | {"status": status, "reason": "made up"}

    def mean_gains(chosen):
        return [part.rows[0][2].text for part in built("speedups-costs", chosen).parts]

    chosen = [
        *(cell("euclidean_distance", "n = 64", level, seconds) for level, seconds in [(0, 10), (2, 1)]),
        *(cell("euclidean_distance", "n = 128", level, 1, status) for level, status in [(0, "timeout"), (2, "ok")]),
        *(cell("crc8", "1-byte message", level, seconds) for level, seconds in [(0, 5000), (2, 1)]),
    ]
    assert [point.number for point in built("speedups", chosen).points] == [10, 5000]
    assert mean_gains(chosen) == ["10x", "1,000x"]
    assert mean_gains([*chosen[:-1], chosen[-1] | {"status": "wrong"}]) == ["10x", "-O2 failed"]


def test_the_overview_compares_one_size_on_equal_threads(records):
    own = [record for record in records if record["benchmark"]["name"] == "batcher_sort"]
    seal = find(own, "batcher_sort", "n = 4", "seal", "bfv")
    threaded = seal | {"params": seal["params"] | {"threads": 8}, "seconds": seal["seconds"] | {"eval": 1e-6}}
    (panel,) = built("comparison", [*own, threaded]).panels
    (size,) = {point.details["size"] for point in panel.points}
    least = min(each["seconds"]["eval"] for each in own if each["status"] == "ok" and each["benchmark"]["size"] == size)
    assert list(panel.verdicts.values()) == [f"TFHE-rs, lut: {duration(least)}"]


def test_the_bridging_figures_show_measured_times_and_gains(committed):
    five_bits = {
        (record["params"]["encoding"], record["params"]["optimisation"]): record
        for record in records_of("bridging")
        if (record["benchmark"]["name"], record["benchmark"]["width"]) == ("bridged_log", 5)
    }
    times = {key: record["seconds"]["eval"] for key, record in five_bits.items()}
    gains = {level: times["bin", level] / times["bridged", level] for level in (0, 2)}

    def notes_by_level(chart):
        notes = {point.number: point.note for point in chart.points}
        return [notes[times["bridged", level]] for level in (0, 2)]

    assert notes_by_level(from_committed(committed, "bridging-figure-3")) == ["", f"{gains[2]:.0f}x"]
    del five_bits["bin", 2]
    assert notes_by_level(built("bridging-figure-3", five_bits.values())) == [f"{gains[0]:.0f}x at -O0", ""]
    assert "refused as impractical" in {row["status"] for row in from_committed(committed, "bridging-figure-2").rows()}


def test_a_caption_speaks_of_a_ratio_only_if_both_its_times_are_there(committed):
    imputation = [record.as_json() for record in committed.records["bridging-table-1"]]
    bridged = [record for record in imputation if record["params"]["encoding"] == "bridged"]
    bits = bridged[0] | {"params": bridged[0]["params"] | {"encoding": "bin"}}
    assert "ratio" not in built("bridging-table-1", bridged).caption
    assert "ratio" in built("bridging-table-1", [*bridged, bits]).caption


def test_published_rows_are_labelled_and_can_be_left_out(committed):
    for name in ("bridging-table-1", "arithmetic-table-1", "radix-table-5", "radix-table-6", "radix-table-7"):
        tables = (from_committed(committed, name, flag) for flag in (True, False))
        assert [any(part.title.startswith("Published") for part in table.parts) for table in tables] == [True, False]
    table = from_committed(committed, "arithmetic-table-1")
    assert ("80-bit" in table.parts[-1].title, "128-bit" in table.caption) == (True, True)


def test_the_radix_tables_give_the_lanes_at_which_ckks_wins(committed):
    ckks, peer = (
        find(records_of("radix"), "radix_arithmetic", size, backend, scheme, 64)["seconds"]["eval"]
        for size, backend, scheme in [
            ("product, 32768 lanes", "lattigo", "ckks"),
            ("product, one lane", "tfhe-rs-integer", "cggi"),
        ]
    )
    shown = texts(from_committed(committed, "radix-table-7", published=False))
    gain = shown.index(f"{peer * 32768 / ckks:,.0f}x")
    assert int(shown[gain + 1]) - 1 < ckks / peer <= int(shown[gain + 1])


def test_shifts_are_drawn_by_their_length(tmp_path):
    base = find(records_of("radix"), "radix_arithmetic", "sum, 32768 lanes", "lattigo", "ckks")

    def shift(steps):
        sized = {"size": f"left shift by {steps}, 32768 lanes", "constants": {"STEPS": steps, "LANES": 32768}}
        return base | {"seconds": base["seconds"] | {"eval": 64 - steps}, "benchmark": base["benchmark"] | sized}

    save(tmp_path, [shift(50), shift(2)])
    (line,) = Gallery(tmp_path, "", with_published=True).draw("radix-figure-3").figure.axes[0].lines
    assert line.get_xydata().tolist() == [[2, 62], [50, 14]]
