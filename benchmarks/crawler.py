"""Anonymous clients that follow every link of one server without a pause, and heed no robots.txt."""

import html
import random
import re
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Self
from urllib.parse import urljoin

import httpx

_LINK = re.compile(r'(?:href|hx-get)="([^"#]+)')
_PARTICULAR = re.compile(r"(?<==)[^&]*|(?<=/ops/)[^/?]+|(?<=/)[0-9a-f]*\d[0-9a-f]*\b")


def kind_of(address: str) -> str:
    """Without its numbers, shas, op and values."""
    return _PARTICULAR.sub("*", address)


class Crawler:
    """It runs while it is entered. A client picks a kind of address first, so rare kinds get a share."""

    def __init__(
        self, url: str, clients: int = 50, start: Iterable[str] = ("/",), headers: Mapping[str, str] = {}
    ) -> None:
        self.statuses = Counter[int]()
        """0 stands for no reply."""
        self.failures: list[tuple[str, int]] = []
        """The addresses that got a 5xx."""
        self.seconds: dict[str, list[float]] = defaultdict(list)
        """By kind of address."""
        self._url = url.rstrip("/")
        self._http = httpx.Client(
            base_url=url,
            headers={"Accept": "text/html,*/*", **headers},
            trust_env=False,
            timeout=150,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=1),
        )
        self._known: set[str] = set()
        self._unvisited: dict[str, list[str]] = defaultdict(list)
        self._random, self._lock, self._stopping = random.Random(0), threading.Lock(), threading.Event()
        self._add(start)
        self._clients = [threading.Thread(target=self._crawl, daemon=True) for _ in range(clients)]

    def __enter__(self) -> Self:
        for client in self._clients:
            client.start()
        return self

    def __exit__(self, *_: object) -> None:
        """A reply that is still awaited is not counted."""
        with self._lock:
            self._stopping.set()
        deadline = time.monotonic() + 5
        for client in self._clients:
            client.join(max(0, deadline - time.monotonic()))

    def _crawl(self) -> None:
        while not self._stopping.is_set():
            address, started = self._next(), time.monotonic()
            try:
                reply = self._http.get(address)
            except httpx.TransportError:
                reply = None
                time.sleep(0.2)  # the server may be starting again
            status, links = (reply.status_code, self._links(address, reply)) if reply else (0, [])
            with self._lock:
                if self._stopping.is_set():
                    return
                self.statuses[status] += 1
                self.seconds[kind_of(address)].append(time.monotonic() - started)
                if status >= 500:
                    self.failures.append((address, status))
                self._add(links)

    def _next(self) -> str:
        with self._lock:
            if not self._unvisited:
                everything, self._known = sorted(self._known), set()
                self._add(everything)
            kind = self._random.choice(list(self._unvisited))
            addresses = self._unvisited[kind]
            address = addresses.pop(self._random.randrange(len(addresses)))
            if not addresses:
                del self._unvisited[kind]
            return address

    def _links(self, address: str, reply: httpx.Response) -> list[str]:
        """Only those that stay on this server."""
        found = {reply.headers.get("Location", "")}
        if "html" in reply.headers.get("Content-Type", ""):
            found.update(map(html.unescape, set(_LINK.findall(reply.text))))
        whole = (urljoin(self._url + address, link) for link in sorted(found - self._known))
        return [each.removeprefix(self._url) for each in whole if each.startswith(f"{self._url}/")]

    def _add(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            if address not in self._known:
                self._known.add(address)
                self._unvisited[kind_of(address)].append(address)
