# shellcheck shell=bash
# Sourced by ./conformance and ./dev: installs the conda environment and builds inside it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Unlike $HOME, a tilde works in a bare environment.
caches=${XDG_CACHE_HOME:-~/.cache}
cache=${CONFORMANCE_CACHE:-$caches/conformance}
environment=$cache/env-$(sha256sum <"$root/environment.yml" | cut -c1-12)

say() { printf 'conformance: %s\n' "$*" >&2; }

# Prints the conda-compatible installer to use, or says how to get one.
find_installer() {
  local candidate
  for candidate in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    if [[ -n $candidate ]] && type -P "$candidate"; then return; fi
  done
  say "found none of micromamba, mamba and conda on PATH; one of them installs the toolchain."
  say "micromamba is a single file and needs no root:"
  say "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  return 3
}

# install_environment PREFIX FILE: creates PREFIX from an environment file unless it is there whole.
install_environment() {
  local prefix=$1 file=$2 installer
  [[ -e $prefix/.complete ]] && return
  installer=$(find_installer) || exit 3
  mkdir -p "$cache" || { say "set CONFORMANCE_CACHE to a folder that you can write to." && exit 3; }
  (
    flock 9
    [[ -e $prefix/.complete ]] && exit
    say "installing packages into $prefix (once, about a minute)"
    rm -rf "$prefix"
    if ! CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$installer" env create \
      --prefix "$prefix" --file "$file" >"$prefix.log" 2>&1; then
      tail -n 40 "$prefix.log" >&2
      say "$installer could not install the packages; its message is above."
      exit 3
    fi
    touch "$prefix/.complete"
  ) 9>"$prefix.lock" || exit 3
}

# Puts the project's own toolchain in front of whatever the caller has.
activate() {
  install_environment "$environment" "$root/environment.yml"
  unset CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH CMAKE_PREFIX_PATH
  export PATH=$environment/bin:$PATH
  export PYTHONPATH=$root/build/release/share/conformance/site${PYTHONPATH:+:$PYTHONPATH}
  export CONFORMANCE_ENVIRONMENT=$environment
  export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  # The same compiler in another environment has other headers.
  export CCACHE_COMPILERCHECK=string:${environment##*/}
  # Without these ccache refuses every file that uses a precompiled header.
  export CCACHE_SLOPPINESS=pch_defines,time_macros
}

# build PRESET [TARGET...]: configures when needed, then builds. Call `activate` first.
build() {
  local preset=$1 folder=$root/build/$1
  shift
  mkdir -p "$folder"
  (
    flock 9
    cd "$root" || exit
    if [[ ! -e $folder/build.ninja ]] || ! grep -qsF "$environment" "$folder/CMakeCache.txt"; then
      cmake --preset "$preset" --fresh --log-level=WARNING || exit
    fi
    ninja -C "$folder" -j "${CONFORMANCE_BUILD_JOBS:-$(nproc)}" "$@"
  ) 9>"$folder/.lock" >&2
}
