"""Finds the examples in the docs. The words after a fenced block's language say what it is:

yaml                   tasks, or plays for localhost
yaml playbook=NAME     variables for the playbook spindle.virt.NAME
yaml estate            an estate; the page's later blocks run on a new lab that holds it
ANY file=PATH          a file that later blocks read
yaml fails             must be refused; goes with `playbook=` too
yaml guests=A,B        runs inside guests; tried in check mode on stand-ins of those names
yaml foreign           another tool's syntax, which is only parsed

A block inside an HTML comment counts too, for set-up that readers need not see.
"""

import re
from dataclasses import dataclass

import yaml
from markdown_it import MarkdownIt
from support.rig import ROOT

WORDS = {"playbook", "estate", "file", "fails", "guests", "foreign"}
ALL_PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md")])
# The reference only repeats each plugin's EXAMPLES.
PAGES = [page for page in ALL_PAGES if page.parent.name != "reference"]


@dataclass(frozen=True)
class Example:
    place: str
    text: str
    words: dict
    is_yaml: bool = True

    @property
    def data(self):
        return yaml.safe_load(self.text)


def examples_in(markdown, name):
    found = []
    for token in MarkdownIt().parse(re.sub(r"<!--|-->", "", markdown)):
        language, *rest = token.info.split() or [""]
        words = dict(word.partition("=")[::2] for word in rest)
        example = Example(f"{name}:{(token.map or [0])[0] + 1}", token.content, words, language in ("yaml", "yml"))
        if token.type == "fence" and (example.is_yaml or "file" in words):
            assert set(words) <= WORDS, f"{example.place}: unknown words after the language; see {__file__}"
            found.append(example)
    return found
