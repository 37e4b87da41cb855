"""Just enough of AWX's REST API for the awx.awx modules to create and find objects. It validates nothing."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

BASE = "/api/v2"


class Store:
    def __init__(self):
        self.objects = []
        self.below = {}  # by (id, name): a survey, or the ids of associated objects

    def add(self, kind, /, **fields):
        number = len(self.objects) + 1
        url = f"{BASE}/{kind}/{number}/"
        related = {"survey_spec": f"{url}survey_spec/"}
        self.objects.append({**fields, "id": number, "type": kind.removesuffix("s"), "url": url, "related": related})
        return self.objects[-1]

    def find(self, kind, /, **fields):
        kinds = ("job_templates", "workflow_approvals") if kind == "unified_job_templates" else (kind,)
        of_kind = (each for each in self.objects if each["url"].split("/")[3] in kinds)
        return [each for each in of_kind if all(str(each.get(key)) == value for key, value in fields.items())]

    def get(self, path, query):
        match path:
            case [kind]:
                return _listing(self.find(kind, **query))
            case [_kind, number]:
                return self.objects[int(number) - 1]
            case [_kind, number, "survey_spec"]:
                return self.below.get((int(number), "survey_spec"), {})
            case [_kind, number, name]:
                return _listing([self.objects[each - 1] for each in self.below.get((int(number), name), [])])

    def write(self, path, body):
        match path:
            case [kind]:
                return 201, self.add(kind, **body)
            case [_kind, number]:
                self.objects[int(number) - 1].update(body)
                return 200, self.objects[int(number) - 1]
            case [_kind, number, "survey_spec"]:
                self.below[int(number), "survey_spec"] = body
                return 200, {}
            case [_kind, number, "create_approval_template"]:
                approval, node = self.add("workflow_approvals", **body), self.objects[int(number) - 1]
                node["unified_job_template"], node["related"]["unified_job_template"] = approval["id"], approval["url"]
                return 201, approval
            case [_kind, number, name]:
                self.below.setdefault((int(number), name), []).append(body["id"])
                return 204, {}


def _listing(results):
    return {"count": len(results), "next": None, "results": results}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(200, self.server.store.get(self._path(), dict(parse_qsl(urlsplit(self.path).query))))

    def do_POST(self):
        self._reply(
            *self.server.store.write(self._path(), json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        )

    do_PATCH = do_POST

    def _path(self):
        return urlsplit(self.path).path.removeprefix(BASE).strip("/").split("/")

    def _reply(self, status, body):
        self.send_response(status)
        self.send_header("X-API-Product-Name", "AWX")
        self.send_header("X-API-Product-Version", "24.6.1")
        self.end_headers()
        if status != 204:
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_arguments):
        pass


@contextmanager
def awx_api():
    """A store, and the variables that lead to it."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.store = Store()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield (
                server.store,
                {"CONTROLLER_HOST": f"http://127.0.0.1:{server.server_port}", "CONTROLLER_OAUTH_TOKEN": "t0ken"},
            )
        finally:
            server.shutdown()
