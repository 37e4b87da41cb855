"""What the role decides from looking at the nodes. It is plain data, and holds nothing secret."""

from dataclasses import dataclass

from .declaration import Entry


@dataclass
class Layout:
    nodes: list[Entry]  # for each node that stays, further options of `vm`
    shared: list[Entry]  # for each shared disk and then each LUN, further keys of its entry
    leaving: list[str]  # the keys of the nodes to delete that still exist
    rule: str | None
    rule_exists: bool
    rule_has_outsiders: bool
    rule_lists_vms: bool  # and so must be rewritten when one goes
    luns_in_use: list[str]
    luns_given_up: list[str]
