"""A back end that is `cpu` on two toolchains. argv[1] and argv[2] list the operators that the fast
and the stock one get wrong, or say how one fails on any program: `crash`, `kernel_error` or
`compiler_error`.
"""

import json
import os
import subprocess
import sys

FAULTS = {"fast": sys.argv[1].split("+"), "stock": sys.argv[2].split("+")}
real = subprocess.Popen(
    ["conformance-cpu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


def ask(request):
    print(json.dumps(request), file=real.stdin, flush=True)
    return json.loads(real.stdout.readline())


def run(request):
    toolchain = request["program"].get("options", {}).get("switches", {}).get("toolchain", "fast")
    account = {"fast_toolchain": toolchain == "fast"}
    with open("log", "a") as log:
        print(toolchain, file=log)
    print(json.dumps({"stage": "compiled", **account}), flush=True)
    if "crash" in FAULTS[toolchain]:
        os.abort()
    if raisers := {"kernel_error", "compiler_error"} & set(FAULTS[toolchain]):
        raised = {"raised": {"type": "KeyError", "message": "lost"}}
        return account | {"compiled": [raised], "raised_in_compiler": "compiler_error" in raisers}
    for function in request["program"]["functions"]:
        for statement in function["body"]:
            if statement["op"] in FAULTS[toolchain]:
                statement["op"] = "tanh"
    return ask(request) | account


for request in map(json.loads, sys.stdin):
    reply = run(request) if "program" in request else {"ready": ask(request)["ready"]}
    print(json.dumps(reply), flush=True)
