"""A back end that is `cpu` until a program has the operator argv[2], and then commits argv[1]."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

fault, trigger = sys.argv[1:3]
if fault == "from-file":
    fault = Path("mode").read_text()
real = subprocess.Popen(
    ["conformance-cpu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


def raised(subject):
    return {"compiled": [{"raised": {"type": "KeyError", "message": f"no rule for '{subject}'"}}]}


def log(text):
    with open("log", "a") as file:
        print(text, file=file)


def commit(reply):
    if fault == "none":
        return reply
    if fault == "spawn":
        Path("grandchild").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        time.sleep(600)
    if fault == "slow" and not os.path.exists("hurry"):
        log("slow")
        time.sleep(600 * (len(Path("log").read_text().split()) > 1))
    if fault == "segfault-in-eager":
        print(json.dumps({"stage": "eager"}), flush=True)
    if fault.startswith("segfault"):
        os.kill(os.getpid(), signal.SIGSEGV)
    if fault == "hang":
        time.sleep(600)
    if fault == "hog":
        hoard = [b"x" * (16 << 20) for _ in range(64)]
        time.sleep(len(hoard))
    if fault == "garbage":
        print("not JSON", flush=True)
    if fault == "decline":
        return {"compiled": [], "unsupported": "declined"}
    if fault.endswith("-once"):
        log("asked")
        if Path("log").read_text() != "asked\n":
            return reply
    if fault == "killed-once":
        os.kill(os.getpid(), signal.SIGKILL)
    return raised(trigger)


def without_neg_bits(line):
    request = json.loads(line)
    for tensor in request.get("program", {}).get("tensors", []):
        tensor.pop("neg", None)
    return json.dumps(request) + "\n"


for line in sys.stdin:
    if fault == "blind-to-neg":
        line = without_neg_bits(line)
    print(line, end="", file=real.stdin, flush=True)
    reply = json.loads(real.stdout.readline())
    functions = json.loads(line).get("program", {}).get("functions", [])
    if fault == "log" and functions:
        log(hashlib.sha256(line.encode()).hexdigest())
    elif fault == "litter" and functions:
        os.write(tempfile.mkstemp(".litter")[0], os.urandom(1 << 20))
        log(len(list(Path(tempfile.gettempdir()).parent.rglob("*.litter"))))
        time.sleep(0.03)
    elif fault == "masked" and functions:
        reply = raised("several" if len(functions[0]["body"]) > 1 else "one")
    elif any(s["op"] == trigger for function in functions for s in function["body"]):
        reply = commit(reply)
    print(json.dumps(reply), flush=True)
