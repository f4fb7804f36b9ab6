"""Run a command, and print its wall time and peak memory.

A process's peak starts from its parent's, so the command's parent has to be as small as this script.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
seconds = time.perf_counter() - start
kibibytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, 1024 * kibibytes]))
