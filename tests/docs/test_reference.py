"""The plugins' documentation matches their code, the reference matches that, and links lead somewhere."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import ansible_test
import yaml
from docs.examples import ALL_PAGES
from markdown_it import MarkdownIt
from support.rig import ROOT

CHECKER = Path(ansible_test.__file__).parent / "_util/controller/sanity/validate-modules/validate.py"


def test_validate_modules_accepts_every_module(tmp_path):
    """`ansible-test` would download its own pip first, so its checker is called directly."""
    relative = "ansible_collections/spindle/virt"
    for name in ("plugins", "meta"):
        shutil.copytree(ROOT / name, tmp_path / relative / name)
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    modules = [path.relative_to(ROOT) for path in ROOT.glob("plugins/modules/*.py")]
    checked = subprocess.run(
        [sys.executable, CHECKER, "--arg-spec", "--collection", relative, "--collection-version", version, *modules],
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(tmp_path)},
        cwd=tmp_path / relative,
        capture_output=True,
        text=True,
    )
    assert modules and checked.returncode == 0, checked.stdout + checked.stderr


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]()
    committed = {path.name: path.read_text() for path in ROOT.glob("docs/reference/*")}
    stale = [name for name in generated.keys() | committed.keys() if generated.get(name) != committed.get(name)]
    assert stale == [], "Run: make docs"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    inline = (child for token in MarkdownIt().enable("table").parse(page.read_text()) for child in token.children or ())
    return [each.attrs["href"] for each in inline if each.type == "link_open" and ":" not in each.attrs["href"]]


def leads_somewhere(page, link):
    file, _hash, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_between_pages_lead_somewhere():
    found = [(page, link) for page in ALL_PAGES for link in links(page)]
    assert found
    broken = [f"{page.name}: {link}" for page, link in found if not leads_somewhere(page, link)]
    assert not broken, "\n".join(broken)
