#!/usr/bin/env bash
# ./dev package [RATTLER-BUILD OPTIONS]: builds and tests the conda package, in build/conda.
set -euo pipefail
# shellcheck source=tools/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

install_environment "$cache/package" "$root/tools/conda/builder.yml"
exec "$cache/package/bin/rattler-build" build --recipe "$root/tools/conda/recipe.yaml" \
  --channel conda-forge --output-dir "$root/build/conda" "$@"
