"""Runs programs under torch.compile for `conformance`, on PyTorch 2.0 and later."""
