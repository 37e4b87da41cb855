from ..module_utils._tasks.cluster_layout import TASK
from ..plugin_utils._in_process import InProcessAction


class ActionModule(InProcessAction):
    task = TASK
