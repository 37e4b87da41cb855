from ..module_utils._tasks.shared_storage_info import TASK
from ..plugin_utils._in_process import InProcessAction


class ActionModule(InProcessAction):
    task = TASK
