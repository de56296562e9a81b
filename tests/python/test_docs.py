"""The manual's code runs, and the package's types hold."""

import re
import subprocess
import sys
from pathlib import Path

from support import ROOT


def blocks(page: str, language: str) -> list[str]:
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_python_page_runs_and_type_checks(log: Path, tmp_path: Path) -> None:
    (tmp_path / "events.csv").symlink_to(log)
    (tmp_path / "page.py").write_text("\n".join(blocks("python.md", "python")))
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True)

    # Here NumPy's types are real, which they are not for scripts/lint.sh.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nstrict = True\n"
        "[mypy-pandas.*,polars.*]\nfollow_imports = skip\nignore_missing_imports = True\n"
    )
    mypy = [sys.executable, "-m", "mypy"]
    subprocess.run([*mypy, "page.py"], cwd=tmp_path, check=True)
    subprocess.run([*mypy, "-p", "hyperclr"], cwd=tmp_path, check=True)


def test_the_embedding_page_quotes_the_example() -> None:
    for language, file in {"cpp": "embed.cpp", "cmake": "CMakeLists.txt"}.items():
        example = " ".join((ROOT / "examples" / file).read_text().split())
        assert all(" ".join(code.split()) in example for code in blocks("embedding.md", language))
