#!/usr/bin/env bash
# ./dev lint: every linter.
set -euo pipefail
# shellcheck source=tools/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
cd "$root"

sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

say "clang-format"
sources '*.cpp' '*.h' | xargs -0 clang-format --dry-run --Werror
say "names of types"
# Two types of one name in one namespace compile and link, and then share their destructor.
if sources '*.h' | xargs -0 grep -lZx 'namespace conformance {' |
  xargs -0 grep -hoP '^(struct|class|enum class) \K\w+(?= .*\{| \{)' | sort | uniq -d | grep .; then
  echo "each of these is defined in two headers" >&2
  exit 1
fi
say "ruff"
ruff check --quiet .
ruff format --quiet --diff .
say "mypy"
mypy
say "shellcheck"
sources '*.sh' '*.sbatch' | xargs -0 shellcheck --external-sources conformance dev .ci/run
say "clang-tidy"
build release
sources '*.cpp' | xargs -0 python tools/tidy.py build/release "${CONFORMANCE_BUILD_JOBS:-$(nproc)}"
