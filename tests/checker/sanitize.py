"""Runs the planted bugs and their twins on GPU 0, alone and under compute-sanitizer's four tools.

usage: sanitize.py CHECKER_TEST_BINARY LOG_FOLDER
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = ["gpu", "memcheck", "racecheck", "initcheck", "synccheck"]
# These may never end on a GPU.
HANGING = {
    "flag_never_set",
    "group_counts_differ",
    "groups_wait_for_each_other",
    "mask_names_absent_lanes",
    "multiply_by_half_a_warp",
    "too_many_bytes_expected",
}
BATCHES = 2
SECONDS = "22"
REPORT = re.compile(r"^=+ (?!COMPUTE-SANITIZER|\w+ SUMMARY|Target app|Error: process|Program hit)\S", re.M)

binary, logs = sys.argv[1], Path(sys.argv[2])


def run(tool, verb, names):
    """Maps each name to what the tool said. A fault ends its process, so the rest get a new one."""
    wrapper = [] if tool == "gpu" else ["compute-sanitizer", "--tool", tool, "--print-limit", "0"]
    # Without a gap, an overrun lands in the next buffer and goes unseen.
    wrapper += ["--padding", "256"] if tool == "memcheck" else []
    verdicts = {}
    while names:
        done = subprocess.run(
            ["timeout", "--kill-after=1", SECONDS, *wrapper, binary, verb, *names],
            env={**os.environ, "WARPSMITH_DEVICE": "0"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        parts = re.split(r"^## (\w+)\n", done.stdout, flags=re.M)[1:]
        if not parts:
            sys.exit(f"{tool} did not start:\n{done.stdout}")
        for name, text in zip(parts[::2], parts[1::2]):
            (logs / f"{verb}.{name}.{tool}.log").write_text(text[:3000])
            failed = "fails" if re.search(r"^Error", text, re.M) else ""
            verdicts[name] = "reports" if REPORT.search(text) else failed
        if done.returncode in (124, 137):
            verdicts[name] = "timed out"
        names = names[len(parts) // 2 :]
    return {(tool, verb, name): verdict for name, verdict in verdicts.items()}


logs.mkdir(parents=True, exist_ok=True)
cases = subprocess.check_output([binary, "plant"], text=True).split()
ending = [name for name in cases if name not in HANGING]
jobs = [(tool, "plant", ending[first::BATCHES]) for tool in TOOLS for first in range(BATCHES)]
jobs += [(tool, "repair", cases[first::2]) for tool in TOOLS[1:] for first in range(2)]
results = {}
with ThreadPoolExecutor(len(jobs)) as pool:
    for part in pool.map(lambda job: run(*job), jobs):
        results.update(part)
for name in cases:
    bug, twin = (
        ", ".join(f"{tool} {results[tool, verb, name]}" for tool in TOOLS if results.get((tool, verb, name)))
        for verb in ("plant", "repair")
    )
    print(f"| `{name}` | {'not run' if name in HANGING else bug or 'nothing'} | {twin or 'nothing'} |")
