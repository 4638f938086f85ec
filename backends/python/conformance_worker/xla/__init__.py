"""XLA as a back end: the embedded compiler traces, and jaxlib runs its graphs as StableHLO."""
