# shellcheck shell=bash
pip_install apache-tvm==0.27.0.post1 apache-tvm-ffi==0.1.16 ml_dtypes==0.7.0
