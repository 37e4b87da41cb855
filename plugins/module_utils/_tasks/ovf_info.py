"""The module `ovf_info`."""

from .._model.errors import Refused
from .connection import CONNECTION
from .package_options import PACKAGE, needing_ovf, opened
from .task import Run, Task


def _work(run: Run) -> None:
    if not run.options["src"]:
        raise Refused("Give the package in 'src': the path or URL of an .ova or an .ovf.")
    with needing_ovf():
        from .._ovf.summary import summary

    with opened(run, run.options) as package:
        option = package.descriptor.deployment_option(run.options["deployment_option"])
        run.result.update(changes=[], **summary(package.descriptor, option))


# It takes the connection options only so that module_defaults can set them for the whole collection.
TASK = Task({**CONNECTION, **PACKAGE, "deployment_option": {"type": "str"}}, _work)
