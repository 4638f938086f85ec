"""A default campaign on each installed compiler that is reached through torch.export."""

import argparse
import subprocess
import sys

from product import PROGRAM, ROOT, summary_of

BACKENDS = (
    *("export", "aoti", "onnx", "tensorrt-passes", "tensorrt"),
    *("openvino", "tvm", "executorch", "iree"),
)
LEAST_JUDGED = 0.7


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", default=BACKENDS)
    parser.add_argument("--time", default="10m", help="for each")
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    missed = False
    for backend in options.backends:
        doctor = subprocess.run([PROGRAM, "doctor", "--backend", backend], capture_output=True)
        if doctor.returncode != 0:
            print(doctor.stdout.decode().strip())
            continue
        folder = ROOT / "build/exported" / backend
        flags = ("--time", options.time, "--seed", options.seed, "--out", folder)
        summary = summary_of("fuzz", "--backend", backend, *flags)
        judged = summary["backends"][backend]["judged"]
        missed |= judged < LEAST_JUDGED
        print(
            f"{backend}: {summary['cases']} cases in {summary['cpu_seconds']:.0f} CPU-seconds, "
            f"{judged:.0%} judged, {len(summary['findings'])} findings in {folder}",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
