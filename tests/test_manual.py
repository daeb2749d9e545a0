"""Every snippet and example runs, every link leads somewhere, and the reference is up to date."""

import doctest
import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ABSENT_PEERS = [name for name in ("pygad", "deap") if not importlib.util.find_spec(name)]


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    pages = [page for page in PAGES if snippets(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python")
def test_python_snippets(page, tmp_path):
    blocks = [
        code for code in snippets(page, "python") if not any(peer in code for peer in ABSENT_PEERS)
    ]
    # As in a notebook: worker processes have no script to import.
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_commands(tmp_path):
    Image.fromarray(np.zeros((30, 40, 3), np.uint8)).save(tmp_path / "photo.jpg")
    lines = [line for page in PAGES for code in snippets(page, "sh") for line in code.splitlines()]
    commands = [line for line in lines if line.startswith("gamete ")]
    # A whole search for Robby's strategy is too long for a test of the command's wording.
    commands = [line.replace(" evolve ", " evolve --generations 5 ") for line in commands]
    script = "\n".join(['gamete() { "$PYTHON" -m gamete "$@"; }', *commands])
    subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PYTHON": sys.executable}, check=True
    )
    assert {"robby.png", "robby.gif", "sines.png", "copy.png"} < set(os.listdir(tmp_path))


@pytest.mark.parametrize(
    "example", sorted(ROOT.glob("docs/examples/*.py")), ids=lambda path: path.stem
)
def test_example(example, tmp_path):
    subprocess.run([sys.executable, example], cwd=tmp_path, check=True)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run docs/make_reference.py"


def test_the_examples_in_the_reference():
    examples = "\n".join(snippets(ROOT / "docs/reference.md", "pycon"))
    test = doctest.DocTestParser().get_doctest(examples, {}, "reference.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed
