#!/usr/bin/env bash
# ./dev format: formats the C++ and Python sources in place.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
git ls-files -z --cached --others --exclude-standard '*.cpp' '*.h' | xargs -0 clang-format -i
ruff check --quiet --fix-only .
ruff format --quiet .
