"""Rules exported once, by the command that users run."""

from pathlib import Path

import pytest

from pathgate.agentdojo.__main__ import main


@pytest.fixture(scope="session")
def imported(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("imported rules")
    assert main(["export", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def answer_free(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("answer-free rules")
    assert main(["export", str(folder), "--answer-free"]) == 0
    return folder
