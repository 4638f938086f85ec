"""A back end that is `variant` but for argv[1], a JSON object with any of these keys.

`declares`: its greeting. `operators`: it declines any other. `declines`: regular expressions, which
it looks for in a program's JSON. `grows_after`: how many programs it takes to lose those limits.
`faults`: what it does wrong, unless it is greeted as `sound`. As `absent` it does not start.
`log`: a file for its programs.
"""

import json
import os
import re
import subprocess
import sys

settings = json.loads(sys.argv[1])
faults = settings.get("faults", [])
real = subprocess.Popen(
    ["conformance-variant"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


def ask(line):
    print(line, end="", file=real.stdin, flush=True)
    return json.loads(real.stdout.readline())


def spoil(observation, operators):
    role = observation["role"]
    if "values" in faults and role == "output" and "cos" in operators:
        observation["bytes"] = "0" * len(observation["bytes"])
    if "inputs" in faults and role == "input":
        observation["bytes"] = "0" * len(observation["bytes"])
    if "strides" in faults:
        observation["strides"] = [2 * stride for stride in observation["strides"]]
    if "aliases" in faults and role == "output":
        observation.pop("aliases", None)
        observation["allocation"] = 100 + int(observation["name"])
    if "gradients" in faults and role == "output":
        observation["requires_grad"] = False


def run(line):
    program = json.loads(line)["program"]
    text = json.dumps(program)
    if "log" in settings:
        with open(settings["log"], "a") as log:
            print(text, file=log)
    if "death" in faults:
        os.abort()
    operators = {name.removesuffix("_") for name in re.findall(r'"op": "(?!py\.)(.*?)"', text)}
    if not operators <= set(settings.get("operators", operators)):
        return {"compiled": [], "unsupported": "an operator"}
    reply = ask(line)
    for pattern in settings.get("declines", []):
        if re.search(pattern, text + json.dumps(reply)):
            return {"compiled": [], "unsupported": pattern}
    for record in reply["compiled"]:
        for observation in record.get("observations", []):
            spoil(observation, operators)
        if "no inputs" in faults:
            record["observations"] = [o for o in record["observations"] if o["role"] != "input"]
    if "own eager" in faults:
        reply["eager"] = reply["compiled"]
    return reply


greeting = sys.stdin.readline()
ask(greeting)
name = json.loads(greeting)["backend"]
if name == "absent":
    sys.exit(1)
if name == "sound":
    faults = []
print(json.dumps({"ready": True, **settings.get("declares", {})}), flush=True)
for count, line in enumerate(sys.stdin):
    if count == settings.get("grows_after"):
        settings = {}
    print(json.dumps(run(line)), flush=True)
