#!/usr/bin/env bash
# ./dev torch VERSION: installs a CPU release of PyTorch and prints the path of its Python last.
set -euo pipefail
# shellcheck source=tools/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

if (($# != 1)) || [[ ! $1 =~ ^([0-9]+)\.([0-9]+)(\.[0-9]+)?$ ]]; then
  say "usage: ./dev torch VERSION, with a release such as 2.12.1"
  exit 2
fi
version=$1 major=$((10#${BASH_REMATCH[1]})) minor=$((10#${BASH_REMATCH[2]}))
if ((major < 2)); then
  say "PyTorch $version has no torch.compile, which came with 2.0.0."
  exit 2
fi

# Dynamo reads bytecode, so it supports a Python only some releases after PyTorch itself does.
# Without gxx beside it Inductor takes the system's compiler and silently emits scalar code.
if ((major == 2 && minor < 4)); then
  packages=('python>=3.10,<3.11' 'numpy<2' 'setuptools<70' gxx=12)
elif ((major == 2 && minor < 6)); then
  packages=('python>=3.10,<3.13' numpy setuptools gxx=13)
else
  packages=('python>=3.10,<3.14' numpy setuptools gxx)
fi

prefix=$cache/torch-$version
if [[ ! -e $prefix/.complete ]]; then
  installer=$(find_installer) || exit 3
  if ! releases=$("$installer" search --json --override-channels -c conda-forge pytorch-cpu); then
    say "$installer could not list conda-forge's releases of PyTorch."
    exit 3
  fi
  releases=$(grep -oE '"version": *"([2-9]|[1-9][0-9])\.[0-9.]+"' <<<"$releases" | cut -d'"' -f4 | sort -uV)
  if ! grep -qE "^${version//./\\.}(\.|\$)" <<<"$releases"; then
    say "conda-forge has no PyTorch $version. It has: ${releases//$'\n'/ }"
    exit 2
  fi
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  {
    printf 'name: torch\nchannels: [conda-forge, nodefaults]\ndependencies:\n'
    printf '  - %s\n' "pytorch-cpu=$version" "${packages[@]}"
  } >"$folder/torch.yml"
  install_environment "$prefix" "$folder/torch.yml"
fi
echo "$prefix/bin/python"
