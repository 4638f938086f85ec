"""A night in small: one campaign on three back ends, which is killed and started again.

Every ten minutes it is disturbed: in turn its newest process is killed, it is asked to stop, its
newest process is killed again, and it is killed itself. Each quarter of the night gets a row.
One large case sets a peak, while a leak moves the median, so memory and temporary files have both.

Usage: ./dev exec python bench/campaigns/night.py [--minutes N] [--out DIR] [FLAG OF fuzz...]
"""

import argparse
import contextlib
import itertools
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from product import PROGRAM

BACKENDS = "cpu,dynamo:eager,triton-sim"
DISTURBANCES = (
    ("worker", signal.SIGKILL),
    ("campaign", signal.SIGTERM),
    ("worker", signal.SIGKILL),
    ("campaign", signal.SIGKILL),
)


def family(parent: int) -> dict[int, int]:
    """The resident bytes of a process and of each descendant, the newest last."""
    listing = subprocess.check_output(["ps", "-eo", "pid=,ppid=,rss=", "--sort=start_time,pid"])
    found: dict[int, int] = {}
    for line in listing.splitlines():
        process, its_parent, kilobytes = map(int, line.split())
        if process == parent or its_parent in found:
            found[process] = 1024 * kilobytes
    return found


def disk_bytes(folder: Path) -> int:
    # Files vanish while they are counted, which du reports and then goes on.
    return int(subprocess.run(["du", "-sb", folder], capture_output=True).stdout.split()[0])


def verdicts(log: Path) -> Counter[str]:
    """By the last line of progress of each run, since a running campaign locks its database."""
    counts: Counter[str] = Counter()
    for run in re.split(r"^seed ", log.read_text(), flags=re.MULTILINE):
        for progress in re.findall(r"^\[.*?\): (.*);", run, flags=re.MULTILINE)[-1:]:
            counts.update(
                {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", progress)}
            )
    return counts


class Night:
    def __init__(self, out: Path, scratch: Path, flags: list[str]) -> None:
        self.out, self.scratch, self.flags = out, scratch, flags
        self.log = out.with_name(f"{out.name}.log")
        self.log.write_text("")
        self.disturbances = itertools.cycle(DISTURBANCES)
        self.campaign = self.start()

    def start(self) -> subprocess.Popen[bytes]:
        command = [PROGRAM, "fuzz", "--time", "24h", "--out", str(self.out), *self.flags]
        with self.log.open("a") as log:
            environment = os.environ | {"TMPDIR": str(self.scratch)}
            return subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def disturb(self) -> None:
        whom, how = next(self.disturbances)
        if whom == "worker":
            with contextlib.suppress(ProcessLookupError):
                os.kill([*family(self.campaign.pid)][-1], how)
        else:
            self.campaign.send_signal(how)
            self.campaign.wait()
            self.campaign = self.start()

    def watch(self, seconds: float) -> list[tuple[int, int]]:
        """The bytes of the campaign's memory and temporary files, every five seconds."""
        samples = []
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(5)
            if self.campaign.poll() is not None:
                raise SystemExit(f"The campaign ended by itself, with {self.campaign.returncode}.")
            samples.append((sum(family(self.campaign.pid).values()), disk_bytes(self.scratch)))
        return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=120)
    parser.add_argument("--out", type=Path, default=Path("build/night"))
    parser.add_argument("--backend", default=BACKENDS)
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        night = Night(options.out, Path(scratch), ["--backend", options.backend, *flags])
        print("| Quarter | Results | Judged | Memory, GB | Temporary files, MB | The folder, MB |")
        print("|---|---|---|---|---|---|", flush=True)
        before: Counter[str] = Counter()
        try:
            for quarter in range(1, 5):
                samples = []
                for _ in range(3):
                    samples += night.watch(options.minutes * 60 / 12)
                    night.disturb()
                memory, temporary = zip(*samples, strict=True)
                counts = verdicts(night.log) - before
                before += counts
                unjudged = counts["inconclusive"] + counts["unsupported"] + counts["invalid"]
                print(
                    f"| {quarter} | {counts.total():,} | {1 - unjudged / counts.total():.1%} "
                    f"| {statistics.median(memory) / 1e9:.1f}, at most {max(memory) / 1e9:.1f} "
                    f"| {statistics.median(temporary) / 1e6:.0f}, "
                    f"at most {max(temporary) / 1e6:.0f} "
                    f"| {disk_bytes(options.out) / 1e6:.1f} |",
                    flush=True,
                )
            # The last disturbance was a kill, whose leavings this run has to clear.
            night.watch(30)
        finally:
            night.campaign.terminate()
            night.campaign.wait()
        print(f"{len(os.listdir(scratch))} temporary files are left. Read {night.log}.")


if __name__ == "__main__":
    main()
