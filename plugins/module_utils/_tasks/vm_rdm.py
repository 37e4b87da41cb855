"""The module `vm_rdm`."""

from .arguments import Spec
from .connection import CONNECTION, require_provider
from .convergence import APPROVAL, CONSENT
from .disk_options import CONTROLLERS, LUNS
from .selection import SELECTION
from .task import Run, Task
from .vm_disk import converge_storage

PER_VM: Spec = {**LUNS, **CONTROLLERS}


def _work(run: Run) -> None:
    require_provider(run, "vm_rdm", ("vsphere",), "Only vSphere maps raw LUNs; use vm_disk with 'sharing'.")
    converge_storage(run, PER_VM)


TASK = Task({**CONNECTION, **SELECTION, **CONSENT, **APPROVAL, **PER_VM}, _work)
