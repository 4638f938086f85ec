#!/usr/bin/env bash
# ./dev target NAME [--torch VERSION]: installs what NAME needs, and prints its Python's path last.
#
# A target is a virtual environment on top of a Python that has PyTorch. tools/targets/NAME.sh fills
# it: that script gets the environment's folder as $1, and may call `pip_install`.
set -euo pipefail
# shellcheck source=tools/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

known=$(basename -s .sh "$root"/tools/targets/*.sh | paste -sd' ')
if ! (($# == 1)) && ! [[ $# == 3 && $2 == --torch ]]; then
  say "usage: ./dev target NAME [--torch VERSION], where NAME is one of: $known"
  exit 2
fi
name=$1 version=${3-} recipe=$root/tools/targets/$1.sh
if [[ $name == */* || ! -f $recipe ]]; then
  say "there is no target '$name'. The targets are: $known"
  exit 2
fi

if (($# == 3)); then
  base=$("$root/tools/torch.sh" "$version" | tail -n 1)
else
  install_environment "$environment" "$root/environment.yml"
  base=$environment/bin/python
fi
prefix=$cache/$name-$(cat "$recipe" - <<<"$base" | sha256sum | cut -c1-12)

pip_install() { "$base" -I -m pip --python "$prefix/bin/python" install --no-compile "$@"; }

fill() {
  "$base" -I -m venv --clear --system-site-packages --without-pip "$prefix"
  # Inductor is given the compilers that stand beside its Python.
  find "${base%/*}" \( -name '*++' -o -name gcc -o -name clang -o -name ninja \) \
    -exec ln -s -t "$prefix/bin" {} +
  # shellcheck source=/dev/null
  source "$recipe" "$prefix"
}

(
  flock 9
  if [[ ! -e $prefix/.complete ]]; then
    say "installing the target $name into $prefix (once)"
    # In a condition of its own it would go on after a command that failed.
    fill >"$prefix.log" 2>&1 &
    if ! wait $!; then
      tail -n 40 "$prefix.log" >&2
      say "the target $name could not be installed; the message is above."
      exit 3
    fi
    touch "$prefix/.complete"
  fi
  # A reproducer that is run by hand may need this checkout's Python packages.
  site=("$prefix"/lib/python*/site-packages)
  printf '%s\n' "$root/backends/python" "$root/scripts" >"${site[0]}/conformance.pth"
  # The program looks here, and so finds the one that was last asked for.
  ln -sfn "${prefix##*/}" "$cache/$name"
) 9>"$prefix.lock"
echo "$prefix/bin/python"
