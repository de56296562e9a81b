"""Proof that check.py can fail: planted.py ROOT adds one faulty line at a time to the sources."""

import sys
from pathlib import Path

from tests.layers.check import faults, read_sources

PLANTED = [
    ("kernels/device.h", '#include "engine/tape.h"', "lies above it"),
    ("model/base/text.h", '#include "model/data/log.h"', "lies above it"),
    ("model/data/log.h", '#include "../run/folder.h"', "lies above it"),
    ("model/run/folder.h", '#include "api/options.h"', "lies above it"),
    ("model/loose.h", "", "in no layer"),
    ("apps/hyperclr_serve.cpp", '#include "model/base/text.h"', "goes around"),
    ("apps/hyperclr_serve.cpp", '#include "api/options.h"', "goes around"),
    ("python/module.cpp", "#include <kernels/device.h>", "goes around"),
    ("model/run/folder.h", 'fail("it holds a run; "\n"add --overwrite");', "names --overwrite"),
    ("api/options.h", 'fail("add `overwrite`");', "outside a phrase()"),
]

if __name__ == "__main__":
    sound = read_sources(Path(sys.argv[1]))
    known = set(faults(sound))
    for name, line, symptom in PLANTED:
        found = set(faults(sound | {name: f"{sound.get(name, '')}\n{line}\n"})) - known
        if not any(symptom in fault for fault in found):
            sys.exit(f"the check missed {line!r} in {name}")
