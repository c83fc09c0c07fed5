"""What the DSH worker adds to a call, and its memory after 1,000 calls.

python tests/hosts/benchmark.py WORKSPACE FILE ITEM
"""

import json
import os
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice

import psutil

from plugin.operation import Context
from plugin.service.jobs import Job, perform

folder, file, item = os.path.abspath(sys.argv[1]), sys.argv[2], sys.argv[3]
calls = {
    "cargo_read": {"item": item},
    "cargo_search": {"query": item.rpartition("::")[2]},
    "cargo_expand": {"file": file},
}
worker = psutil.Popen(
    [sys.executable, "-I", "-m", "plugin.dsh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)


def through_worker(name):
    sandbox = {"mode": "danger-full-access"}
    call = {"method": "tool", "name": name, "arguments": calls[name], "cwd": folder, "sandbox": sandbox}
    call["scouting"] = {}
    worker.stdin.write(json.dumps({**call, "id": time.perf_counter_ns()}).encode() + b"\n")
    worker.stdin.flush()
    answer = json.loads(worker.stdout.readline())
    assert answer["result"]["has_result"], answer


def in_process(name):
    assert perform(Job(name, calls[name], folder), Context(folder)).has_result


def medians(call):
    times = {name: [] for name in calls}
    for name in islice(cycle(calls), 1000):
        started = time.perf_counter()
        call(name)
        times[name].append(1000 * (time.perf_counter() - started))
    return {name: statistics.median(each) for name, each in times.items()}


served, direct = medians(through_worker), medians(in_process)
for name in calls:
    print(f"{name}: {served[name]:.2f} ms through the worker, {direct[name]:.2f} ms in process")
processes = [worker, *worker.children(recursive=True)]
print(f"{sum(p.memory_info().rss for p in processes) / 2**20:.0f} MB in {len(processes)} processes")
worker.communicate()
