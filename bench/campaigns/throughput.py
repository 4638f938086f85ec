"""Cases for each CPU-second on each back end, start-up and reduction included."""

from product import summary_of

for backend in ("cpu", "variant", "xla", "aot_eager"):
    summary = summary_of("fuzz", "--backend", backend, "--time", "1m", "--seed", 1, "--jobs", 1)
    print(f"{backend:12}{summary['cases'] / summary['cpu_seconds']:8.2f}", flush=True)
