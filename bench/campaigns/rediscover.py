"""Whether five-minute campaigns rediscover two fixed torch.compile bugs, each in one operator.

Usage: ./dev exec python bench/campaigns/rediscover.py [SEED...]
"""

import sys

from product import python_of, summary_of

# A release, and words from the title of a bug that it has.
BUGS = {
    "2.12.1": "'complex' object has no attribute 'get_name'",
    "2.0.0": "KeyError: torch.complex",
}


def rediscovers(release: str, words: str, seed: str) -> bool:
    flags = ["--backend", "inductor", "--known", "none", "--time", "5m", "--seed", seed]
    summary = summary_of("fuzz", *flags, "--python", python_of(release))
    sizes = [finding["ops"] for finding in summary["findings"] if words in finding["title"]]
    print(
        f"{release}, seed {seed}: {summary['cases']} cases in {summary['cpu_seconds']} CPU-s, "
        f"{len(summary['findings'])} findings; operators in those that match: {sizes}",
        flush=True,
    )
    return sizes == [1]


if __name__ == "__main__":
    seeds = sys.argv[1:] or ["1", "2", "3"]
    results = [rediscovers(*bug, seed) for bug in BUGS.items() for seed in seeds]
    sys.exit(0 if all(results) else 1)
