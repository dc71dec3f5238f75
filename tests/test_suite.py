"""The benchmarks: each against its own reference, and each preset against its promises."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from support import ROOT, compiled, marks_of, records_in, reference_of, require, source_of, typed, values
from t2.bench.matrix import Selection, run_cell
from t2.bench.suite import benchmark_folders, cells
from t2.compiling.t2c import compile_program
from t2.formats.results import cell_of
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import all_backends, libraries

SMOKE, QUICK = Selection("smoke").cells(), Selection("quick").cells()


def circuit_of(cell, folder):
    return compile_program(cell.prepare()[0], folder).client.circuit


def in_the_clear():
    """Every size and encoding, under one scheme each. The larger networks take minutes, and differ only in size."""
    for preset, folder in itertools.product(("quick", "full"), benchmark_folders().values()):
        for cell in cells(folder, preset, [all_backends()["plain"]], [0, 2]):
            is_huge = cell.constants.get("HIDDEN", 0) > (2 if cell.width or cell.exact_widths else 50)
            if cell.scheme == {"int": "bfv", "fp": "ckks", "bridged": "bfv"}.get(cell.encoding, "cggi") and not is_huge:
                yield str(cell), cell


@pytest.mark.parametrize(
    "cell",
    [pytest.param(cell, marks=marks_of(cell.backend, cell.scheme)) for cell in SMOKE]
    + [pytest.param(cell, marks=pytest.mark.slow) for cell in dict(in_the_clear()).values()],
    ids=str,
)
def test_cell_matches_its_numpy_reference(cell):
    require(cell.backend.name)
    record = run_cell(cell, Execution(threads=2))
    assert record.status == "ok", record.reason
    assert record.good_bits is None or record.good_bits >= 10 or record.circuit.approximations


@pytest.mark.sweep(sample="matrix_product (5 x 5")
@pytest.mark.parametrize(
    "cell", Selection("dissertation", backends=["tfhe"], encodings=["lut"], optimisations=[2]).cells(), ids=str
)
def test_the_dissertation_s_sizes_match_their_references_in_the_clear(cell):
    record = run_cell(replace(cell, backend=all_backends()["plain"]), Execution())
    assert record.status == ("unsupported" if cell.copy_flip_flops else "ok"), record.reason


@pytest.mark.sweep(sample="bridged_max")
@pytest.mark.parametrize("name", sorted(set(benchmark_folders()) - {cell.benchmark for cell in SMOKE}))
def test_each_other_benchmark_runs_encrypted(name):
    cell = next(cell for cell in QUICK if cell.benchmark == name and cell.backend.name in ("seal", "tfhe"))
    require(cell.backend.name)
    record = run_cell(cell, Execution(threads=2))
    assert record.status == "ok", record.reason


@pytest.mark.sweep(sample="smoke")
@pytest.mark.parametrize("preset", ["smoke", "quick"])
def test_gate_circuits_are_small(preset, tmp_path):
    for cell in Selection(preset, schemes=["cggi"]).cells():
        most = 300 if preset == "smoke" or cell.backend.name == "openfhe" else 1500
        assert circuit_of(cell, tmp_path).bootstrap <= most, str(cell)


@pytest.mark.parametrize("preset", ["smoke", "quick", "full"])
def test_preset_has_every_library_and_no_cell_twice(preset):
    chosen = Selection(preset).cells()
    assert {cell.backend.name for cell in chosen} == {library.name for library in libraries()}
    assert len({cell.key for cell in chosen}) == len(chosen)
    assert preset == "smoke" or {cell.benchmark for cell in chosen} == set(benchmark_folders())


@pytest.mark.parametrize(("asked", "levels"), [([], {0}), ([0, 2], {0}), ([2], set())])
def test_a_rotation_is_never_timed_where_the_optimiser_drops_it(asked, levels):
    chosen = Selection("full", ["core_arithmetic"], ["rotation"], optimisations=asked).cells()
    assert {cell.optimisation for cell in chosen} == levels


def test_a_size_may_name_the_width_as_it_is_listed():
    def sizes(wanted):
        return {cell.size for cell in Selection("radix", sizes=[wanted], backends=["lattigo"]).cells()}

    assert sizes("product, 16384 lanes, 64 bits") == {"product, 16384 lanes, 64 bits"}
    assert sizes("32 bits") == {
        "product, 16384 lanes, 32 bits",
        "product, 32768 lanes, 32 bits",
        "sum, 32768 lanes, 32 bits",
    }
    assert sizes("32") == set()


def test_the_committed_quick_run_is_whole_and_sound():
    records = records_in(ROOT / "results" / "quick" / "quick.jsonl")
    assert {record["status"] for record in records} <= {"ok", "infeasible", "unsupported"}
    # These two ask for errors of 0.1 and 0.01, which take fewer than ten good bits.
    tolerances = {cell.benchmark: cell.request().tolerance for cell in QUICK if cell.benchmark in ("mnist", "training")}
    for record in records:
        if record.get("good_bits", 10) < 10:
            assert record["max_error"] <= tolerances[record["benchmark"]["name"]]
    recorded = {cell_of(typed(record)) for record in records}
    ran = {cell_of(typed(record))[0:3:2] for record in records if record["status"] == "ok"}
    for name in {record["benchmark"]["name"] for record in records}:
        offered = [cell for cell in QUICK if cell.benchmark == name]
        assert {cell.key for cell in offered} <= recorded, name
        # The preset gives a few long circuits to one library alone.
        least = min(2, len({cell.backend.name for cell in offered}))
        assert sum(benchmark == name for benchmark, _ in ran) >= least, name


def test_crc_references_give_the_catalogued_check_values():
    for name, check in (("crc8", 0xF4), ("crc32", 0xCBF43926)):
        assert reference_of(name)(np.array(list(b"123456789"))) == check


@pytest.mark.sweep(sample="7-batcher_sort")
@pytest.mark.parametrize("name", ["insertion_sort", "batcher_sort"])
@pytest.mark.parametrize("length", [4, 7, 8])
def test_sorting_networks_sort_every_input(name, length):
    """A network that sorts all strings of zeros and ones sorts everything. Each lane has one string."""
    strings = np.array(list(itertools.product((0, 1), repeat=length)))
    source = source_of(name).replace("print(a);", f"for (int i = 0; i < N; i++) print_batched(a[i], {len(strings)});")
    options = {"width": 4, "scheme": "cggi", "lanes": len(strings), "defines": [f"N={length}"]}
    result = values(source, inputs={"unsorted": strings.T.tolist()}, **options)
    assert result == np.sort(strings).T.ravel().tolist()


def test_batcher_network_has_the_known_number_of_comparators():
    def bootstraps(length):
        return compiled(source_of("batcher_sort"), width=4, optimisation=0, defines=[f"N={length}"])["circuit"][
            "bootstrap"
        ]

    assert [bootstraps(length) / bootstraps(2) for length in (4, 8, 16)] == [5, 19, 63]


def test_every_neuron_has_its_own_weights():
    request, _ = next(cell for cell in QUICK if cell.constants.get("HIDDEN") == 150).prepare()
    weights = np.frombuffer(request.inputs["hidden_weight"].data, np.int64).reshape(150, -1)
    assert len(np.unique(weights, axis=0)) == 150
    assert weights.all()


def test_a_width_that_would_overflow_is_refused():
    cell = next(cell for cell in QUICK if cell.benchmark == "fibonacci" and cell.width == 16)
    record = run_cell(replace(cell, width=8), Execution())
    assert (record.status, "overflows 8 bits" in record.reason) == ("error", True)
