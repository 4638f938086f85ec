"""Triton's interpreter, repaired where it differs from an H100."""
