import json
import subprocess
from pathlib import Path

import pytest


class Cli:
    """The command, run in a folder of the test's own."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def __call__(self, *args: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        command = [self.binary, *map(str, args)]
        ran = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False)
        assert ran.returncode == status, ran.stderr
        return ran

    def write(self, name: str, content: object) -> str:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return name

    def rows(self, *args: object) -> list[dict]:
        return [json.loads(line) for line in self("replay", *args, "--format", "jsonl").stdout.splitlines()]

    def judge(
        self, rules: str, reference: str, calls: list[dict], request: str = "", **fields: object
    ) -> dict:
        """The row for one native trace."""
        trace = {"reference": reference, "request": request, "calls": calls, **fields}
        [row] = self.rows(rules, self.write("judged.json", trace))
        return row


@pytest.fixture
def cli(pathgate_bin: Path, tmp_path: Path) -> Cli:
    return Cli(pathgate_bin, tmp_path)
