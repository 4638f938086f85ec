#!/usr/bin/env bash
# ./dev jax: installs JAX for the back end `xla`, and prints the path of its Python last.
set -euo pipefail
# shellcheck source=tools/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

install_environment "$cache/jax" "$root/tools/jax.yml"
echo "$cache/jax/bin/python"
