from ..module_utils._tasks.ovf_deploy import TASK
from ..plugin_utils._in_process import InProcessAction


class ActionModule(InProcessAction):
    task = TASK
