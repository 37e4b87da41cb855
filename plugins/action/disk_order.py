from ..plugin_utils._in_process import InProcessAction, task_of


class ActionModule(InProcessAction):
    task = task_of("disk_order")
