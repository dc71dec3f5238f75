#!/usr/bin/env bash
# Formats all code in place. Run it as `make format`.
set -euo pipefail
find compiler backends tests/native -name '*.[ch]pp' -print0 | xargs -0 clang-format -i
ruff check --quiet --select I --fix
ruff format --quiet
gofmt -w backends/lattigo
cargo fmt --manifest-path backends/tfhe/Cargo.toml
