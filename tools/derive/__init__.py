"""Derives operators, their arguments and sample calls from the installed PyTorch."""
