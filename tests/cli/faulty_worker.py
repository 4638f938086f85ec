"""A back end that is `cpu` until a program has the operator argv[2], and then commits argv[1].

Faults that rewrite the program can come before that one, as in `blind-to-neg+raise`. With `parts`
among them, each rewrite is a part that can be switched off, and `vital-parts` adds a last one that
it cannot do without. Otherwise it declares nothing.
"""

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
*rewrites, fault = fault.split("+")
names_parts = any(rewrite.endswith("parts") for rewrite in rewrites)
VITAL = [{"name": "scheduler"}] if "vital-parts" in rewrites else []
RULE = "other rule for " if "other-parts" in rewrites else "rule for "
rewrites = [rewrite for rewrite in rewrites if not rewrite.endswith("parts")]
seen = []
if fault == "in-some-processes":
    with open("starts", "a") as starts:
        fault = "raise" if starts.tell() % 3 == 0 else "none"
        starts.write(".")
if fault == "stale-and-slow-in-suites":
    time.sleep(600 * ("--suite" in Path(f"/proc/{os.getppid()}/cmdline").read_text()))
    fault = "stale"
real = subprocess.Popen(
    ["conformance-cpu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


def raised(subject):
    return {"compiled": [{"raised": {"type": "KeyError", "message": f"no rule for '{subject}'"}}]}


def log(text):
    with open("log", "a") as file:
        print(text, file=file)


def commit(program, reply):
    if fault == "none":
        return reply
    if fault == "after-exp" and not any("exp" in operators for operators in seen):
        return reply
    if fault == "stale" and len(seen) < 3:
        return reply
    if fault == "spoilt-eager":
        if not seen:
            return reply
        print(json.dumps({"stage": "eager"}), flush=True)
        os.abort()
    if fault == "disagreeing-eager":
        return reply | {"eager": raised("a mode")["compiled"]} if seen else reply
    if fault == "every-third":
        log("asked")
        if len(Path("log").read_text().split()) % 3 != 1:
            return reply
    if fault == "wait":
        log("waiting")
        while not os.path.exists("hurry"):
            time.sleep(0.01)
        return reply
    if fault == "killed-then-slow":
        log("asked")
        if Path("log").read_text().count("asked") <= 2:
            os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(600)
    if fault == "spawn":
        Path("grandchild").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        time.sleep(600)
    if fault == "slow" and not os.path.exists("hurry"):
        log("slow")
        time.sleep(600 * (len(Path("log").read_text().split()) > 1))
    if fault == "segfault-in-eager":
        print(json.dumps({"stage": "eager"}), flush=True)
    if fault.endswith("-on-neg") and '"neg": true' not in json.dumps(program):
        return reply
    if fault == "hang":
        time.sleep(600)
    if fault == "garbage":
        print("not JSON", flush=True)
    if fault == "decline":
        return {"compiled": [], "unsupported": "declined"}
    if times := {"once": 1, "twice": 2}.get(fault.rpartition("-")[2]):
        log("asked")
        if Path("log").read_text().count("asked") > times:
            return reply
    if fault.startswith("segfault"):
        os.kill(os.getpid(), signal.SIGSEGV)
    if fault.startswith("hog"):
        hoard = [b"x" * (16 << 20) for _ in range(64)]
        time.sleep(len(hoard))
    if fault.startswith("killed"):
        os.kill(os.getpid(), signal.SIGKILL)
    if fault.startswith("full-gpu"):
        return raised("CUDA out of memory. Tried to allocate 2.00 MiB")
    return raised(trigger)


def rewritten(line):
    """`blind-to-neg` overlooks neg bits, and `OPERATOR*FACTOR` scales an operator's results."""
    request = json.loads(line)
    program = request.get("program", {})
    off = request.pop("off", [])
    for rewrite in rewrites:
        if RULE + rewrite.partition("*")[0] in off:
            continue
        if rewrite == "blind-to-neg":
            for tensor in program.get("tensors", []):
                tensor.pop("neg", None)
            continue
        operator, factor = rewrite.split("*")
        for function in program.get("functions", []):
            function["body"] = [
                scaled
                for statement in function["body"]
                for scaled in (
                    scaling(statement, float(factor))
                    if statement["op"] == operator and statement["results"]
                    else [statement]
                )
            ]
    return json.dumps(request) + "\n"


def scaling(statement, factor):
    exact = statement["results"][0] + "_exact"
    product = {"results": statement["results"], "op": "mul", "args": [exact, {"float": factor}]}
    return [statement | {"results": [exact]}, product]


def parts_of(program):
    used = [statement["op"] for function in program["functions"] for statement in function["body"]]
    return [{"name": RULE + op, "source": f"rules.c:{len(op)}"} for op in reversed(used)]


for line in sys.stdin:
    if json.loads(line).get("parts"):
        print(json.dumps({"parts": parts_of(json.loads(line)["program"]) + VITAL}), flush=True)
        continue
    if "scheduler" in json.loads(line).get("off", ()):
        print(json.dumps(raised("scheduling")), flush=True)
        continue
    print(rewritten(line), end="", file=real.stdin, flush=True)
    reply = json.loads(real.stdout.readline())
    if reply.get("ready"):
        answers = {"answers": ["parts"]} if names_parts else {}
        reply = {"ready": True, "environment": reply["environment"], **answers}
    program = json.loads(line).get("program", {})
    functions = program.get("functions", [])
    operators = {statement["op"] for function in functions for statement in function["body"]}
    if fault == "log" and functions:
        log(hashlib.sha256(line.encode()).hexdigest())
    elif fault == "litter" and functions:
        os.write(tempfile.mkstemp(".litter")[0], os.urandom(1 << 20))
        log(len(list(Path(tempfile.gettempdir()).parent.rglob("*.litter"))))
        time.sleep(0.03)
    elif fault == "dawdle" and functions:
        began = time.time()
        time.sleep(0.15)
        log(f"{began} {time.time()} {hashlib.sha256(line.encode()).hexdigest()}")
        reply = raised(trigger) if trigger in operators else reply
    elif fault == "masked" and functions:
        reply = raised("several" if len(functions[0]["body"]) > 1 else "one")
    elif trigger in operators:
        reply = commit(program, reply)
    if functions:
        seen.append(operators)
    print(json.dumps(reply), flush=True)
