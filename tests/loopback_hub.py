"""A Hub on loopback that takes uploads from the real client: models and Spaces, branches and commits.

    with LoopbackHub() as hub:
        subprocess.run([...], env=hub.environment(tmp_path / "hf"))   # another process
        hub.connect(monkeypatch, tmp_path / "hf")                     # or this one
        hub.files("me/pipeline")                                      # {path: bytes}

Every file travels inside its commit; the large-file transports (LFS and Xet) are not served.
"""

import base64
import hashlib
import json
import os
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_loopback"
_API = re.compile(r"/api/(model|space)s/([^/]+/[^/]+)(?:/(\w+)/([^/]+)(?:/(.*))?)?")
_RESOLVE = re.compile(r"/(?:(space)s/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


class _Refusal(Exception):
    def __init__(self, status, code):
        self.status, self.code = status, code


@dataclass
class Repo:
    private: bool = False
    commits: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)

    def commit(self, branch, files):
        listing = sorted((path, _oid(content)) for path, content in files.items())
        sha = _oid(repr((len(self.commits), listing)).encode())
        self.commits[sha], self.branches[branch] = files, sha
        return sha

    def resolve(self, revision):
        sha = self.branches.get(revision, revision)
        if sha not in self.commits:
            raise _Refusal(404, "RevisionNotFound")
        return sha


class LoopbackHub:
    """Set `refuse_commits` to a status, such as 500, to make uploads fail."""

    def __init__(self):
        self.repos = {}
        self.refuse_commits = None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def environment(self, home, *, token=TOKEN):
        """For a process that knows this Hub alone, with its cache in `home`; `token=None` logs it out."""
        inherited = {name: value for name, value in os.environ.items() if not _is_hub_setting(name)}
        return inherited | self._variables(home) | ({"HF_TOKEN": token} if token else {})

    def connect(self, monkeypatch, home):
        """Point this process at this Hub. The client read the environment on import, hence its constants."""
        from huggingface_hub import constants, hf_api

        for name in filter(_is_hub_setting, list(os.environ)):
            monkeypatch.delenv(name)
        for name, value in (self._variables(home) | {"HF_TOKEN": TOKEN}).items():
            monkeypatch.setenv(name, value)
        for name, value in {
            "ENDPOINT": self.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": self.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", self.url)
        # transformers keeps a client of its own, which must be made anew for this address.
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        assert hf_api.HfApi().endpoint == self.url

    def head(self, repo_id, revision="main", *, repo_type="model"):
        return self.repos[repo_type, repo_id].resolve(revision)

    def files(self, repo_id, revision="main", *, repo_type="model"):
        repo = self.repos[repo_type, repo_id]
        files = repo.commits[repo.resolve(revision)]
        return {path: content for path, content in files.items() if path != ".gitattributes"}

    def _variables(self, home):
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, (content, headers) = 200, self._route(urlsplit(self.path).path, body)
        except _Refusal as refusal:
            status, content, headers = refusal.status, {"error": refusal.code}, {"X-Error-Code": refusal.code}
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(content)} | headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = _serve

    @property
    def _logged_in(self):
        return self.headers.get("Authorization") == f"Bearer {TOKEN}"

    def _route(self, path, body):
        if self.command == "POST" and not self._logged_in:
            raise _Refusal(401, "Unauthorized")
        if path == "/api/validate-yaml":
            return {}, {}
        if path == "/api/repos/create":
            return self._create(json.loads(body)), {}
        if match := _API.fullmatch(path):
            repo_type, repo_id, action, revision, folder = (part and unquote(part) for part in match.groups())
            return self._act(repo_type, repo_id, action, revision or "main", folder, body), {}
        if match := _RESOLVE.fullmatch(path):
            repo = self._repo(match[1] or "model", match[2])
            sha = repo.resolve(unquote(match[3]))
            if (content := repo.commits[sha].get(unquote(match[4]))) is not None:
                return content, {"ETag": f'"{_oid(content)}"', "X-Repo-Commit": sha}
        raise _Refusal(404, "EntryNotFound")

    def _repo(self, repo_type, repo_id):
        repo = self.server.hub.repos.get((repo_type, repo_id))
        if repo is None or (repo.private and not self._logged_in):
            raise _Refusal(404, "RepoNotFound")
        return repo

    def _create(self, request):
        key = request.get("type", "model"), f"{request['organization']}/{request['name']}"
        if key not in self.server.hub.repos:
            self.server.hub.repos[key] = repo = Repo(private=request.get("visibility") == "private")
            repo.commit("main", {".gitattributes": b"*.safetensors filter=lfs\n"})
        return {"url": self._address(*key)}

    def _act(self, repo_type, repo_id, action, revision, folder, body):
        repo = self._repo(repo_type, repo_id)
        if action == "branch":
            repo.branches.setdefault(revision, repo.branches["main"])
            return {}
        sha = repo.resolve(revision)
        files = repo.commits[sha]
        if action in (None, "revision"):
            siblings = [{"rfilename": path} for path in files]
            return {"id": repo_id, "sha": sha, "private": repo.private, "siblings": siblings}
        if action == "tree":
            return [
                {"type": "file", "path": path, "size": len(content), "oid": _oid(content)}
                for path, content in files.items()
                if not folder or path.startswith(f"{folder}/")
            ]
        if action == "preupload":
            paths = [file["path"] for file in json.loads(body)["files"]]
            return {
                "files": [{"path": path, "uploadMode": "regular", "shouldIgnore": False} for path in paths]
            }
        if action == "commit":
            if self.server.hub.refuse_commits:
                raise _Refusal(self.server.hub.refuse_commits, "Refused")
            sha = repo.commit(revision, _apply(files, body))
            return {"commitOid": sha, "commitUrl": f"{self._address(repo_type, repo_id)}/commit/{sha}"}
        raise _Refusal(404, "EntryNotFound")

    def _address(self, repo_type, repo_id):
        return f"{self.server.hub.url}/{'spaces/' if repo_type == 'space' else ''}{repo_id}"


def _apply(files, operations):
    files = dict(files)
    for operation in map(json.loads, operations.splitlines()):
        value = operation["value"]
        if operation["key"] == "file":
            files[value["path"]] = base64.b64decode(value["content"])
        elif operation["key"] == "deletedFile" and files.pop(value["path"], None) is None:
            raise _Refusal(404, "EntryNotFound")
    return files


def _oid(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def _is_hub_setting(name):
    return name.startswith(("HF_", "HUGGING", "TRANSFORMERS_OFFLINE"))
