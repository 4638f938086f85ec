#!/usr/bin/env bash
# ./dev torch VERSION [--pypi]: installs a release of PyTorch and prints the path of its Python last.
set -euo pipefail
# shellcheck source=tools/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

if (($# > 2)) || [[ ${2---pypi} != --pypi || ! ${1-} =~ ^([0-9]+)\.([0-9]+)(\.[0-9]+)?$ ]]; then
  say "usage: ./dev torch VERSION [--pypi], with a release such as 2.12.1"
  exit 2
fi
version=$1 major=$((10#${BASH_REMATCH[1]})) minor=$((10#${BASH_REMATCH[2]})) only_pypi=${2:-}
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

# install PREFIX PACKAGE...: those packages and the ones above.
install() {
  local prefix=$1
  shift
  mkdir -p "$cache"
  {
    printf 'name: torch\nchannels: [conda-forge, nodefaults]\ndependencies:\n'
    printf '  - %s\n' "$@" "${packages[@]}"
  } >"$prefix.yml"
  install_environment "$prefix" "$prefix.yml"
}

# Prints the releases with torch.compile that are named on standard input.
releases() { grep -oE '\b([2-9]|[1-9][0-9])\.[0-9]+\.[0-9]+\b' | sort -uV | paste -sd' '; }
has_release() { [[ " $1 " == *" $version"[.\ ]* ]]; }

conda=$cache/torch-$version pypi=$cache/torch-$version-pypi
if [[ -z $only_pypi && ! -e $conda/.complete && ! -e $pypi/.has-torch ]]; then
  installer=$(find_installer) || exit 3
  if ! listing=$("$installer" search --json --override-channels -c conda-forge pytorch-cpu); then
    say "$installer could not list conda-forge's releases of PyTorch."
    exit 3
  fi
  listed=$(grep -oE '"version": *"[0-9.]+"' <<<"$listing" | releases)
  if has_release "$listed"; then
    install "$conda" "pytorch-cpu=$version"
  else
    say "conda-forge has no PyTorch $version. It has: $listed"
  fi
fi
if [[ -z $only_pypi && -e $conda/.complete ]]; then
  echo "$conda/bin/python"
  exit
fi

if [[ ! -e $pypi/.has-torch ]]; then
  install "$pypi" pip
  pip=("$pypi/bin/python" -I -m pip --disable-pip-version-check)
  if ! listing=$("${pip[@]}" index versions torch); then
    say "pip could not list PyPI's releases of PyTorch."
    exit 3
  fi
  listed=$(releases <<<"$listing")
  if ! has_release "$listed"; then
    say "PyPI has no PyTorch $version. It has: $listed"
    rm -rf "$pypi" "$pypi".{yml,log,lock}
    exit 2
  fi
  say "installing PyPI's PyTorch $version, which brings several gigabytes of CUDA libraries"
  if ! flock "$pypi.lock" "${pip[@]}" install --no-cache-dir "torch==$version.*" >"$pypi.log" 2>&1; then
    tail -n 40 "$pypi.log" >&2
    say "pip could not install PyTorch $version; its message is above."
    exit 3
  fi
  touch "$pypi/.has-torch"
fi
echo "$pypi/bin/python"
