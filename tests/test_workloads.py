"""Cells that run step by step, through files."""

import shutil
from dataclasses import replace

import pytest

from support import ROOT, require
from t2.base.errors import T2Error
from t2.bench.matrix import Selection, run_cell
from t2.runtime.runner import Execution

STEPS = {"compile", "keygen", "encrypt", "prepare", "eval", "operations", "decrypt"}


def cell_of(benchmark, size, **filters):
    require("seal")
    return Selection("workloads", [benchmark], [size], ["seal"], **filters).cells()[0]


def products(tmp_path, old="", new="", file="reference.py"):
    folder = shutil.copytree(ROOT / "suite" / "word_products", tmp_path / "word_products")
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    return cell_of("word_products", "1,000 products", suite=folder)


def test_queries_share_one_set_of_keys_and_add_up_their_bytes(tmp_path):
    cell = products(tmp_path)
    one, three = (run_cell(replace(cell, queries=count), Execution(2)) for count in (1, 3))
    assert (one.status, three.status, three.max_error) == ("ok", "ok", 0)
    assert three.seconds.keys() == STEPS
    assert three.bytes["keys"] == one.bytes["keys"]
    assert (three.bytes["inputs"], three.bytes["outputs"]) == (3 * one.bytes["inputs"], 3 * one.bytes["outputs"])
    assert cell.expectation(1).values != cell.expectation(0).values


def test_each_thread_may_be_a_server_of_its_own(tmp_path):
    cell = replace(products(tmp_path), queries=3)
    shared, apart = (run_cell(replace(cell, one_query_per_thread=each), Execution(2)) for each in (False, True))
    assert (apart.status, apart.max_error) == ("ok", 0)
    assert apart.bytes | {"peak_rss": 0} == shared.bytes | {"peak_rss": 0}


@pytest.mark.parametrize("one_query_per_thread", [False, True])
def test_a_wrong_value_in_a_later_query_is_found(tmp_path, one_query_per_thread):
    first = products(tmp_path / "right").expectation().inputs["a"][0]
    cell = products(tmp_path, "return a * b", f"return a * b + np.uint64(a[0] != {first})")
    assert run_cell(cell, Execution(2)).status == "ok"
    record = run_cell(replace(cell, queries=2, one_query_per_thread=one_query_per_thread), Execution(2))
    assert (record.status, "value 1 is" in record.reason) == ("wrong", True)


def test_the_time_limit_holds_across_queries(tmp_path):
    record = run_cell(replace(products(tmp_path), queries=10**6), Execution(2, time_limit=3))
    assert record.status == "timeout"


def test_several_queries_need_files(tmp_path):
    with pytest.raises(T2Error, match="only through files"):
        Selection(
            "quick", suite=products(tmp_path, 'backends = ["seal", "lattigo"]', "queries = 2", "manifest.toml").folder
        ).cells()


@pytest.mark.parametrize(("benchmark", "size"), [("mnist", "1 image"), ("similar_rows", "1,000 rows, count")])
def test_the_smallest_sizes_are_right(benchmark, size):
    record = run_cell(cell_of(benchmark, size), Execution(2))
    assert record.status == "ok", record.reason
    assert record.accuracy == (1 if benchmark == "mnist" else None)


def test_the_network_reads_97_of_100_unseen_digits():
    expected = cell_of("mnist", "1,000 images").expectation()
    assert expected.accuracy(expected.values) >= 0.97
