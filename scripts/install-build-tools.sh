#!/usr/bin/env bash
# Installs the parser generators and C++ libraries that the compiler is built with, if any are missing.
set -euo pipefail

missing=()
for tool in flex bison pkg-config; do
  command -v "$tool" >/dev/null || missing+=("$tool")
done
for entry in fmt/core.h:libfmt-dev CLI/CLI.hpp:libcli11-dev nlohmann/json.hpp:nlohmann-json3-dev \
  gmpxx.h:libgmp-dev xxhash.h:libxxhash-dev; do
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "${entry%:*}" |
    "${CXX:-c++}" -x c++ -E - >/dev/null 2>&1 || missing+=("${entry#*:}")
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
  echo "Install these (Debian's names) with your package manager, then run make again: ${missing[*]}" >&2
  exit 1
fi
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
# A new machine is often installing its own updates.
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -o DPkg::Lock::Timeout=300 -y -qq "${missing[@]}"
