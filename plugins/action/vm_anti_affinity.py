from ..module_utils._tasks.vm_anti_affinity import TASK
from ..plugin_utils._in_process import InProcessAction


class ActionModule(InProcessAction):
    task = TASK
