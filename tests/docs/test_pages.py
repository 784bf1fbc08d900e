"""The README and the pages on rules say what the product does."""

import json
import re
import shutil
import subprocess
import sys

import jsonschema
import yaml

import pathgate


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)[1]


def test_the_readme_example_prints_the_refusal_that_it_shows(repository, pathgate_bin, tmp_path):
    readme = repository / "README.md"
    shutil.copytree(repository / "examples/refunds/rules", tmp_path / "examples/refunds/rules")
    printed = subprocess.check_output(
        [sys.executable, "-c", block(readme, "python")], cwd=tmp_path, text=True
    )
    assert printed.split() == block(readme, "text").split()

    command = re.search(r"`pathgate (replay [^`]+)`", readme.read_text())[1].split()
    assert "eve@evil.example" in subprocess.check_output([pathgate_bin, *command], cwd=tmp_path, text=True)
    draft = subprocess.check_output([pathgate_bin, "draft", "runs.jsonl"], cwd=tmp_path, text=True)
    assert "send_email" in draft and "eve@evil.example" not in draft


def test_the_readme_shows_the_reference_of_its_example(repository):
    pathgate.loads(block(repository / "README.md", "yaml"))
    shown = yaml.safe_load(block(repository / "README.md", "yaml"))["references"]["cancel-order"]
    example = yaml.safe_load((repository / "examples/refunds/rules/references.yaml").read_text())
    assert shown["steps"] == example["references"]["cancel-order"]["steps"]


def test_the_first_command_shows_the_ladder(repository, pathgate_bin):
    arguments = re.search(r"cargo run -- ([^#]+)", block(repository / "README.md", "sh"))[1].split()
    assert "The ladder, from 200" in subprocess.check_output(
        [pathgate_bin, *arguments], cwd=repository, text=True
    )


def test_the_rules_page_passes_its_own_test(repository, pathgate_bin, tmp_path):
    (tmp_path / "rules.yaml").write_text(block(repository / "docs/rules.md", "yaml"))
    assert "1 passed" in subprocess.check_output([pathgate_bin, "test", tmp_path], text=True)


def test_the_schema_accepts_what_loads_and_refuses_a_misspelt_key(repository):
    schema = jsonschema.Draft7Validator(json.loads((repository / "docs/rules.schema.json").read_text()))
    files = [*repository.glob("crates/pathgate/tests/cases/*.yaml"), *repository.glob("examples/**/*.yaml")]
    assert files
    for file in files:
        schema.validate(yaml.safe_load(file.read_text()))
    misspelt = {
        "tools": {"a": {}},
        "references": {"r": {"steps": [{"call": "a", "args": {"x": {"mxa": 1}}}]}},
    }
    assert not schema.is_valid(misspelt)
    pathgate.loads(json.dumps(misspelt).replace("mxa", "max"))


def test_links_between_pages_lead_somewhere(repository):
    for page in [
        *repository.glob("*.md"),
        *repository.glob("docs/*.md"),
        *repository.glob("examples/*/*.md"),
    ]:
        for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.+)$", target.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"
