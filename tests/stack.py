"""The services of docker-compose.yml as plain processes: their commands and variables, moved to loopback."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import yaml

from tests import toy
from tests.servers import NO_KEEP_ALIVE, Postgres, Redis, free_port, query

ROOT = Path(__file__).parent.parent
NOWHERE = "http://127.0.0.1:1"


def write_env(folder, *arguments, root=ROOT):
    subprocess.run([root / "deploy" / "new-env.sh", *arguments], cwd=folder, check=True, capture_output=True)
    return dict(re.findall(r"^(\w+)=(.*)$", (folder / ".env").read_text(), re.MULTILINE))


def services(variables, root=ROOT):
    def value(found):
        name, operator, otherwise = found.groups()
        return json.dumps(variables[name] if operator == "?" else variables.get(name, otherwise))[1:-1]

    # Compose reads the YAML first, so a value may hold quotes.
    text = json.dumps(yaml.safe_load((root / "docker-compose.yml").read_text())["services"])
    return json.loads(re.sub(r"\$\{(\w+):([?-])([^}]*)\}", value, text))


class Stack(ExitStack):
    """Of the checkout at `root`, with `settings` added to .env. Entering starts the stores, `up` the rest."""

    def __init__(self, folder, durable=False, root=ROOT, **settings):
        super().__init__()
        self.folder, self.processes, self._how = folder, {}, {}
        self.variables = write_env(folder, "https://opwatch.example.com", root=root)
        self._durable = durable
        self.variables |= {"OPWATCH_GITHUB_URL": NOWHERE, "OPWATCH_GITHUB_API_URL": NOWHERE, **settings}
        self.prefixes = {}  # by home, what goes before each command that has it
        self.build(root)
        self.url = f"http://127.0.0.1:{free_port()}"

    def __enter__(self):
        with ExitStack() as started:
            self.postgres = Postgres(password=self.variables["POSTGRES_PASSWORD"])
            self.postgres.durable = self._durable
            self.database_url = started.enter_context(self.postgres).create_database("opwatch")
            self.brokers = {
                name: started.enter_context(self._redis(name)) for name in ("broker", "wake-broker")
            }
            self.push(started.pop_all())
        self.callback(lambda: [self.kill(name) for name in self.processes])
        headers = {"X-Forwarded-Proto": "https"}  # as the proxy in front would say
        self.http = self.enter_context(
            httpx.Client(
                base_url=self.url, headers=headers, trust_env=False, timeout=60, limits=NO_KEEP_ALIVE
            )
        )
        return self

    def build(self, root):
        """As `docker compose build` in that checkout. What is running keeps its code."""
        self.root, self.services = root, services(self.variables, root)
        self._how.clear()

    @property
    def server_processes(self):
        """The services of the server's image that keep running."""
        return [name for name, each in self.services.items() if "env_file" in each and name != "prepare"]

    def up(self):
        done = self.run(service="prepare")
        assert done.returncode == 0, done.stderr
        for name in self.server_processes:
            self.start(name)
        toy.wait_for(lambda: self.is_healthy("web"), 300)

    def run(self, *arguments, service="web", **env):
        """As `docker compose run`: by default the service's own command."""
        command = ["opwatch", *map(str, arguments)] if arguments else self.services[service]["command"]
        env = self._env(service, service) | env
        return subprocess.run(
            self._command(command, env), env=env, cwd=self.folder, capture_output=True, text=True, timeout=600
        )

    def start(self, name, service=None, **env):
        """Without `service` and `env`, as it was last started."""
        if service or env or name not in self._how:
            self._how[name] = (
                self.services[service or name]["command"],
                self._env(service or name, name) | env,
            )
        command, env = self._how[name]
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                self._command(command, env),
                env=env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def stop(self, *names):
        """As `docker compose stop`. Their exit statuses."""
        for name in names:
            self.processes[name].terminate()
        return [self.processes[name].wait(120) for name in names]

    def kill(self, name):
        with suppress(ProcessLookupError):
            os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes[name].wait()

    def is_healthy(self, name, service=None):
        """By the service's own health check."""
        assert self.processes[name].poll() is None, self.log(name)
        form, *words = self.services[service or name]["healthcheck"]["test"]
        command = [self._moved(word, name) for word in words]
        if command[0] == "curl":
            with suppress(httpx.TransportError):
                return httpx.get(command[-1], trust_env=False, timeout=60).is_success
            return False
        return subprocess.run(command, shell=form == "CMD-SHELL", capture_output=True).returncode == 0

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def query(self, sql):
        return query(self.database_url, sql)

    def python(self, code):
        """Run it with the server's models at hand, and return what it prints."""
        done = self.run("shell", "--verbosity", "0", "--command", code)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def issue_tokens(self, *names):
        return self.python(
            f"for name in {names}: print(Runner.objects.create(name=name).issue_token())"
        ).split()

    def _redis(self, name):
        server = Redis(password=self.services[name]["environment"]["REDISCLI_AUTH"])
        server.options = self.services[name]["command"][1:]
        return server

    def _command(self, words, env):
        return [*self.prefixes.get(env["OPWATCH_HOME"], ()), sys.executable, "-m", *map(self._moved, words)]

    def _env(self, service, name):
        described = self.services[service]
        given = (self.variables if "env_file" in described else {}) | described["environment"]
        [volume] = described["volumes"]
        home = self.folder / "volumes" / (name if name != service else volume.removesuffix(":/data"))
        host = {key: os.environ[key] for key in ("PATH", "HOME", "LANG") if key in os.environ}
        host["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self.root), os.environ.get("PYTHONPATH")]))
        return (
            host
            | {key: self._moved(str(value), name) for key, value in given.items()}
            | {"OPWATCH_HOME": str(home)}
        )

    def _moved(self, text, name=""):
        ports = {"postgres:5432": self.postgres.port} | {
            f"{key}:6379": each.port for key, each in self.brokers.items()
        }
        for address, port in ports.items():
            text = text.replace(f"@{address}", f"@127.0.0.1:{port}")
        text = re.sub(r"(web|localhost|0\.0\.0\.0):8000", self.url.removeprefix("http://"), text)
        return text.replace("/tmp/alive", str(self.folder / f"{name}.alive"))
