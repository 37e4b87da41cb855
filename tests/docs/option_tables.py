"""Reads the tables of the migration guides, and the options that a module really has."""

import re

from support.rig import ROOT


def rows(page):
    """(heading, their names, our names) for each row of a table with the columns Theirs and Ours."""
    for section in (ROOT / "docs" / page).read_text().split("\n## ")[1:]:
        for table in re.findall(r"^\| Theirs \| Ours \|.*\n((?:\|.*\n)+)", section, re.MULTILINE):
            for line in table.splitlines()[1:]:
                theirs, ours = (set(re.findall(r"`(.+?)`", cell)) for cell in line.split("|")[1:3])
                yield section.partition("\n")[0], theirs, ours


def paths(options, prefix=""):
    """Of an argument spec or of DOCUMENTATION: `disks`, `disks.size` and so on."""
    inner = (
        paths(each.get("options") or each.get("suboptions") or {}, f"{prefix}{name}.") for name, each in options.items()
    )
    return {prefix + name for name in options}.union(*inner)
