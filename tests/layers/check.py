"""Checks that includes run one way, and that the library's messages name no program's flags.

check.py ROOT prints each fault, and fails if there is one. planted.py shows that it can fail.
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder may include itself and those before it. The model speaks in the public headers' types.
MODEL = "base settings data networks rank evaluate train report run recommend study"
LAYERS = [
    "kernels",
    "engine",
    "include",
    *(f"model/{folder}" for folder in MODEL.split()),
    "api",
    "apps",
    "python",
]
FRONT_ENDS = ("apps", "python")
INSIDE = ("kernels/", "engine/", "model/")
OTHER_PROGRAMS_FLAGS = ("--long=", "--mpi=")

INCLUDE = re.compile(r'^#\s*include ["<]([^">]+)[">]', re.MULTILINE)
STRING = r'"(?:[^"\\\n]|\\.)*"'
# Comments, characters and raw strings are matched only to be passed over.
TOKEN = re.compile(
    rf"""//.*|'(?:[^'\\\n]|\\.)'|R"(\w*)\((?s:.*?)\)\1"|"""
    rf"(?P<phrase>\bphrase\(\s*)?(?P<text>{STRING}(?:\s*{STRING})*)"
)

Sources = dict[str, str]


def read_sources(root: Path) -> Sources:
    folders = {layer.split("/")[0] for layer in LAYERS}
    files = (file for folder in folders for file in (root / folder).rglob("*"))
    return {
        file.relative_to(root).as_posix(): file.read_text(encoding="utf-8")
        for file in sorted(files)
        if file.suffix in (".h", ".cpp", ".cuh", ".cu")
    }


def layer_of(name: str) -> int | None:
    return next((at for at, layer in enumerate(LAYERS) if name.startswith(layer + "/")), None)


def included_by(name: str, sources: Sources) -> Iterator[str]:
    """The project's own files, whether named from the root or from the including file."""
    for written in INCLUDE.findall(sources[name]):
        for path in (Path(written), Path(name).parent / written):
            if (found := posixpath.normpath(path)) in sources:
                yield found


def way_inside(name: str, sources: Sources, passed: tuple[str, ...] = ()) -> str | None:
    """A chain of includes from this file to the library's inside."""
    if name.startswith(INSIDE):
        return name
    for other in included_by(name, sources):
        if other not in passed and (rest := way_inside(other, sources, (*passed, name))):
            return f"{name} -> {rest}"
    return None


def include_faults(sources: Sources) -> Iterator[str]:
    for name in sources:
        own = layer_of(name)
        if own is None:
            yield f"{name} is in no layer"
            continue
        for other in included_by(name, sources):
            if (layer_of(other) or 0) > own:
                yield f"{name} includes {other}, which lies above it"
        if name.startswith((*FRONT_ENDS, "include/")) and (way := way_inside(name, sources)):
            yield f"{way} goes around the interface"


def message_faults(sources: Sources) -> Iterator[str]:
    for name, code in sources.items():
        if name.startswith(FRONT_ENDS):
            continue
        for token in TOKEN.finditer(code):
            text = token["text"] or ""
            for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*=?", text):
                if flag not in OTHER_PROGRAMS_FLAGS:
                    yield f"{name} names {flag}; write the option in backquotes, in a phrase()"
            if not token["phrase"] and (option := re.search(r"`[a-z_]+(=[^`]+)?`", text)):
                yield f"{name} names {option[0]} outside a phrase(), where nothing spells it"


def faults(sources: Sources) -> list[str]:
    return [*include_faults(sources), *message_faults(sources)]


if __name__ == "__main__":
    sys.exit("\n".join(faults(read_sources(Path(sys.argv[1])))) or 0)
