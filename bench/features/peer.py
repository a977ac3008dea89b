"""Usage: peer.py SOURCE FOLDER... Times a peer in each folder, whose name is a size.

Prints JSON: the time from this process's start to its first result, and each size's warm time and result.
"""

import ctypes
import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from timing import best_call, processor_seconds

PEERS = Path(__file__).parent / "peers"


def build(source: str) -> Callable[[int], float]:
    flags = ["-std=c++17", "-O3", "-march=native", "-fno-math-errno", "-DNDEBUG", "-shared", "-fPIC"]
    folders = ["-I/usr/include/eigen3", f"-I{sys.prefix}/include", f"-Wl,-rpath,{sys.prefix}/lib"]
    libraries = [f"{sys.prefix}/lib/libsundials_{name}.so" for name in ("cvode", "core")]
    subprocess.run(["g++", *flags, *folders, PEERS / source, *libraries, "-o", "peer.so"], check=True)
    run = ctypes.CDLL("./peer.so").run
    run.restype = ctypes.c_double
    return run


def load(source: str) -> Callable[[int], float]:
    if source.endswith(".cpp"):
        return build(source)
    module, function = source.split(":")
    sys.path.insert(0, str(PEERS))
    return getattr(importlib.import_module(module), function)


folders = [Path(folder) for folder in sys.argv[2:]]
os.chdir(folders[0])
peer = load(sys.argv[1])
peer(int(folders[0].name))
first, warm = processor_seconds(), []
for folder in folders:
    os.chdir(folder)
    warm.append(best_call(peer, int(folder.name)))
print(json.dumps([first, warm]))
