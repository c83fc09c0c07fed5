"""`stopwatch.py OUTPUT COMMAND...` runs a command, and prints its status, seconds, memory and processor time.

A program of its own, because a child's peak memory starts at its parent's, and the benchmark's is large.
"""

import subprocess
import sys
import time

if __name__ == "__main__":
    with open(sys.argv[1], "wb") as output:
        started = time.perf_counter()
        status = subprocess.call(sys.argv[2:], stdout=output)
        seconds = time.perf_counter() - started
    peak, processor = 0, seconds
    if sys.platform != "win32":
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak, processor = usage.ru_maxrss * unit, usage.ru_utime + usage.ru_stime
    print(status, seconds, peak, processor)
