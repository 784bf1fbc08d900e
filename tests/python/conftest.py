"""A small shop: its rules, and tools that note what really ran."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import pathgate


@pytest.fixture(scope="session")
def rules_path() -> Path:
    return Path(__file__).with_name("shop.yaml")


@pytest.fixture(scope="session")
def rules(rules_path: Path) -> pathgate.Rules:
    return pathgate.load(rules_path)


@pytest.fixture
def start(rules: pathgate.Rules) -> Callable[..., pathgate.Guard]:
    def start(order: object = "A1", reference: str = "refund-order", **options: Any) -> pathgate.Guard:
        return rules.start(reference, request="Please refund my order.", params={"order": order}, **options)

    return start


@pytest.fixture
def guard(start: Callable[..., pathgate.Guard]) -> pathgate.Guard:
    return start()
