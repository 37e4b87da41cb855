"""A login to vCenter or ESXi, which renews itself. The items of a loop share one."""

import threading
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

from pyVmomi import vim, vmodl

from .._loop import Loop
from .._model.errors import Failed, Refused, SpindleError
from .faults import trying
from .options import ENVIRONMENT
from .recent import Recent
from .transport import Stub, tls_context

VIEWS_KEPT = 4
_REQUIRED = ("hostname", "username", "password")
_IDENTIFYING = (*_REQUIRED, "port", "proxy_host", "proxy_port", "validate_certs", "ca_path", "timeout")


def logged_in(options: Mapping[str, Any]) -> "Login":
    for option in _REQUIRED:
        if not options[option]:
            raise Refused(f"vSphere needs '{option}'. Give it to the task, or set {ENVIRONMENT[option][0]}.")
    loop: Loop = options["loop"]
    key = tuple(options[name] for name in _IDENTIFYING)
    login = loop.login(key, lambda: Login(options, loop.rejected))
    login.limit_views()
    return login


class Login:
    def __init__(self, options: Mapping[str, Any], rejected: set[Hashable]) -> None:
        self._username, self._password, self._rejected = options["username"], options["password"], rejected
        self.context = tls_context(options)
        self.stub = Stub(options, self.context)
        self.stub.negotiate()
        self.recent_names = Recent()
        self.views: list[Any] = []
        self._lock = threading.Lock()
        with trying("open a session"):
            self.content = vim.ServiceInstance("ServiceInstance", self.stub).RetrieveContent()
            self._log_in()
        self.stub.log_in_again = self.renew

    def _log_in(self) -> None:
        credentials = (self.stub.host, self._username, self._password)
        if credentials not in self._rejected:
            try:
                self.content.sessionManager.Login(self._username, self._password)
                return
            except vim.fault.InvalidLogin:
                self._rejected.add(credentials)
        raise Failed(f"{self.stub.name} rejected the login of {self._username}. Check the password.")

    def renew(self) -> None:
        expired = self.stub.cookie
        with self._lock:
            if self.stub.cookie == expired:
                self._log_in()

    def limit_views(self) -> None:
        """The server keeps each view up to date until the logout, so a long loop must not pile them up."""
        while len(self.views) > VIEWS_KEPT:
            with suppress(SpindleError, vmodl.MethodFault):
                self.views.pop(0).DestroyView()

    def close(self) -> None:
        with suppress(SpindleError, vmodl.MethodFault):
            self.content.sessionManager.Logout()
        self.stub.DropConnections()
