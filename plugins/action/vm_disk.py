from ..module_utils._tasks.vm_disk import TASK
from ..plugin_utils._in_process import InProcessAction


class ActionModule(InProcessAction):
    task = TASK
