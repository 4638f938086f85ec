# shellcheck shell=bash
pip_install iree-base-compiler==3.14.0 iree-base-runtime==3.14.0 iree-turbine==3.9.0 ml_dtypes==0.7.0
