"""Compilers that take StableHLO: the embedded compiler traces, and they run its graphs."""
