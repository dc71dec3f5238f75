"""`t2 peers`: T2 beside what else runs on the same library: TenSEAL on SEAL, and TFHE-rs's own integers."""

import statistics
from importlib import metadata, util
from pathlib import Path

from tabulate import tabulate

from t2 import tfhe_peer
from t2.bench import Selection, run_cell
from t2.build import ensure_built
from t2.catalogue import all_backends
from t2.checking import Record
from t2.errors import T2Error
from t2.results import open_journal
from t2.run import blank_record
from t2.runner import Execution
from t2_plots.style import duration


def run_peers(chosen: Selection, execution: Execution, results: Path) -> list[Record]:
    """For each cell, T2's record and then one for each of the peer's forms."""
    if util.find_spec("tenseal") is None:
        raise T2Error("TenSEAL is not installed; install T2 with its `peers` extra, or run `pip install tenseal`")
    from t2 import tenseal_peer  # noqa: PLC0415 - optional

    records: list[Record] = []
    with open_journal(results, "peers", restart=True) as journal:
        for cell in (cell for cell in chosen.cells() if cell.benchmark in tenseal_peer.FORMS):
            own = [run_cell(cell, execution)]
            request, expected = cell.prepare()
            for run in tenseal_peer.measure(cell.benchmark, cell.scheme, request.inputs, expected, execution):
                record = blank_record(request, execution) | {"benchmark": cell.describe()}
                record["params"] |= {"backend": f"tenseal-{run.form}", "security_bits": 128}
                record["params"] |= {"ring_degree": run.ring_degree, "log_qp": run.log_qp}
                record["seconds"]["eval"] = statistics.median(run.samples)
                library = f"TenSEAL {metadata.version('tenseal')}"
                own.append(record | {"samples": run.samples, "max_error": run.max_error, "library": library})
            for record in own:
                journal.save(record)
            records += own
    return records


def run_tfhe_peer(chosen: Selection, execution: Execution, results: Path) -> list[Record]:
    """T2's record in each encoding, and after that in `radix` the peer's."""
    program = tfhe_peer.build()
    ensure_built(all_backends()["tfhe"])
    records: list[Record] = []
    with open_journal(results, "peers", restart=True) as journal:
        for cell in chosen.cells():
            own = [run_cell(cell, execution)]
            if cell.encoding == "radix":
                own.append(tfhe_peer.measure(program, cell, execution))
            for record in own:
                journal.save(record)
            records += own
    return records


def table(records: list[Record]) -> str:
    rows = [
        [
            *(record["benchmark"][key] for key in ("name", "size")),
            *(record["params"].get(key) for key in ("scheme", "encoding", "backend", "ring_degree")),
            duration(record["seconds"]["eval"]) if record["status"] == "ok" else record["status"],
        ]
        for record in records
    ]
    return tabulate(rows, ("benchmark", "size", "scheme", "encoding", "library", "ring", "eval"), disable_numparse=True)
