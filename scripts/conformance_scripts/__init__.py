"""Runs a user's own script for `conformance check` and `reduce`, on PyTorch 2.0 and later.

`capture` turns the script into a program, `comparison` judges the script as it is, and `reduction`
makes it smaller. They use the torch.compile worker's modules, so `conformance_worker` has to be on
the path too.
"""
