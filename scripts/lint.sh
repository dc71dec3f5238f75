#!/usr/bin/env bash
# Checks formatting, lints every language and type-checks the Python. Run it as `make lint`.
set -euo pipefail
step() { echo "lint: $1" >&2; }

step "Python"
ruff format --check --quiet
ruff check --quiet
lint-imports --no-logo
mypy harness/t2 plots/t2_plots
for file in suite/*/reference.py scripts/*.py t2dsl/examples/*/*.py; do mypy --no-error-summary "$file"; done

step "Go"
unformatted=$(gofmt -l backends/lattigo)
[ -z "$unformatted" ] || { echo "$unformatted" >&2; exit 1; }
(cd backends/lattigo && go vet ./...)

step "Rust"
cargo fmt --check --manifest-path backends/tfhe/Cargo.toml
cache=$(python -c 'from t2.toolchain.cache import cache_folder; print(cache_folder())')
# DOCS_RS keeps the crate from building its kernels, so the GPU code is checked without nvcc.
# Both passes ask the crate for the same features, so that it is checked only once.
for features in peer,tfhe/gpu peer,gpu; do
  DOCS_RS=1 cargo clippy --quiet --locked --all-targets --features "$features" \
    --manifest-path backends/tfhe/Cargo.toml --target-dir "$cache/clippy" -- -D warnings
done

step "C++"
find compiler backends tests/native -name '*.[ch]pp' -print0 | xargs -0 clang-format --dry-run --Werror
python scripts/tidy_jobs.py | xargs -0 -n 2 -P "$(nproc)" clang-tidy --quiet --config-file .clang-tidy -p
