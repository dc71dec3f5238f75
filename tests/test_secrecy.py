"""The circuit may depend on the ranges of secrets, never on their values."""

import pytest

from support import compiled, program, targets
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program

ORIGINAL_STYLE = """int main(void) {{
  EncInt a, b, sum, batch;
  EncInt[] v;
  int i;
  a = {0}; b = {1}; sum = 0;
  v = {{ {2}, {3}, {4} }};
  batch = {{ {2}, {4}, {3} }};
  for (i = 0; i < (v.size); i++) {{ sum += (v[i]) * (a - b); }}
  print(sum);
  print((a * b) + (v[0]));
  print_batched(batch * a, 3);
  return 0;
}}"""


def public_files(tmp_path, literals, options):
    folder = tmp_path / "-".join(map(str, literals))
    folder.mkdir()
    (folder / "p.t2").write_text(ORIGINAL_STYLE.format(*literals))
    compile_program(Request(folder / "p.t2", **options), folder)
    return (folder / "client.json").read_text(), (folder / "server.jsonl").read_text()


@pytest.mark.parametrize(
    "target", targets("int", "fp", "bin", "lut", "bridged", "radix", schemes=["bfv", "ckks", "cggi"])
)
@pytest.mark.parametrize("optimisation", [0, 2])
def test_secret_literals_leave_no_trace(tmp_path, target, optimisation):
    options = target | {"optimisation": optimisation, "width": None if target["encoding"] in ("int", "fp") else 4}
    # Equal secrets, zeros and ones are what an optimiser would be tempted by.
    variants = [(9, 14, 3, 12, 7), (8, 8, 0, 1, 15), (15, 15, 15, 15, 15)]
    assert len({public_files(tmp_path, literals, options) for literals in variants}) == 1


def test_a_wider_literal_changes_only_the_range(tmp_path):
    narrow, wide = (public_files(tmp_path, (a, 8, 1, 2, 9), {"backend": "seal"}) for a in (9, 90_000))
    assert narrow != wide


def test_input_values_leave_no_trace():
    source = program("print(x[0] * x[1] + x[2]);", "input EncInt x[3] in 0..9;")
    assert compiled(source, inputs={"x": [0, 1, 1]}) == compiled(source, inputs={"x": [9, 4, 2]}) == compiled(source)
