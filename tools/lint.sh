#!/usr/bin/env bash
# ./dev lint [FILE...]: every linter. Naming files limits clang-tidy, the slow one, to them.
set -euo pipefail
# shellcheck source=tools/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
cd "$root"

sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

say "clang-format"
sources '*.cpp' '*.h' | xargs -0 clang-format --dry-run --Werror
say "ruff"
ruff check --quiet .
ruff format --quiet --diff .
say "mypy"
mypy
say "shellcheck"
shellcheck --external-sources conformance dev .ci/run tools/*.sh
say "clang-tidy"
build release build.ninja
if (($# > 0)); then printf '%s\0' "$@"; else sources '*.cpp'; fi |
  xargs -0 -n 1 -P "${CONFORMANCE_BUILD_JOBS:-$(nproc)}" clang-tidy -p build/release --quiet
