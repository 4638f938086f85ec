# shellcheck shell=bash
# The Triton release that this PyTorch pins. Only its build on PyPI says which, so pip reads that.
release=$("$1/bin/python" -I -c 'import importlib.metadata as m; print(m.version("torch"))')
release=${release%%+*}
if ! printf '%s\n' 2.12.1 "$release" | sort --check=quiet --version-sort; then
  echo "triton-sim needs PyTorch 2.12.1 or later, and this is $release."
  exit 1
fi
pip_install --dry-run --no-deps --ignore-installed --no-cache-dir --report "$1/torch.json" \
  "torch==$release"
pip_install --no-cache-dir "$(grep -m1 -oP '^ *"\Ktriton[=~<>][^;"]*' "$1/torch.json")"
