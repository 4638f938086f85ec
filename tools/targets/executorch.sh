# shellcheck shell=bash
# Its other dependencies serve Core ML, language models and its own tests.
pip_install --no-deps executorch==1.5.1 torchao==0.18.0 flatbuffers==26.12.11 pyyaml==6.0.5 \
  ruamel.yaml==0.19.1 tabulate==0.10.0
