"""One endpoint as the gateway holds it: its route, its links and its counts, which outlast a change of the table."""

import asyncio
import contextlib
import math
from collections import defaultdict

from modelyard_serving.gateway.links import Link, least_loaded
from modelyard_serving.gateway.rejection import Rejection
from modelyard_serving.gateway.reports import CapturedCall
from modelyard_serving.gateway.table import Route, Target
from modelyard_serving.gateway.tally import Load, Sampler, Traffic
from modelyard_serving.replica.frames import Call


class Served:
    def __init__(self, name: str, route: Route) -> None:
        self.name = name
        self.removed = False
        self.held = self.held_bytes = self.waiting = self.shadowing = 0
        self.links: dict[Target, Link] = {}
        self.loads: defaultdict[int, Load] = defaultdict(Load)
        # By version, and whether the requests were a shadow's copies.
        self.traffic: defaultdict[tuple[int, bool], Traffic] = defaultdict(Traffic)
        self.captures: list[CapturedCall] = []
        self.asked_for_stats: dict[Link, asyncio.Task[str | None]] = {}
        self.descriptions: dict[tuple[int, Call], bytes] = {}
        self.trials, self.captured = Sampler((math.sqrt(5) - 1) / 2), Sampler(math.sqrt(2) - 1)
        # Replicas that have left the route stand by until one of their successors is reached, and then drain.
        self._standby: list[Link] = []
        self._draining: list[Link] = []
        self._changed = asyncio.Event()
        self.follow(route)

    def follow(self, route: Route) -> None:
        self.route = route
        known = {link.target: link for link in self._standby} | self.links
        self.links = {target: known.get(target) or Link(target, self._announce) for target in route.targets}
        self._standby = [link for target, link in known.items() if target not in self.links]
        self._by_version: dict[int, list[Link]] = {}
        for target, link in self.links.items():
            link.open()
            self._by_version.setdefault(target.version, []).append(link)
        on_trial = route.candidate.version if route.candidate else None
        others = [link for link in self.links.values() if link.target.version != on_trial]
        self.own_links = self._by_version.get(route.version) or others
        self.descriptions = {key: body for key, body in self.descriptions.items() if key[0] in self.versions}
        self._announce()

    def remove(self) -> None:
        self.removed = True
        self.follow(Route(id=self.route.id, key_digests=set(), targets=[]))

    def attempts_in_use(self) -> list[str]:
        """Those in the route, and those that have left it but stand by or still hold requests."""
        self._draining = [link for link in self._draining if link.unanswered]
        return [link.target.attempt for link in (*self.links.values(), *self._standby, *self._draining)]

    def free_link(self, version: int | None) -> Link | None:
        if version is not None:
            return least_loaded(self.links_of(version))
        link = least_loaded(self.own_links)
        if link is None and all(own.unreachable for own in self.own_links):
            return least_loaded([old for old in self._standby if old.ready])
        return link

    def links_of(self, version: int) -> list[Link]:
        return self._by_version.get(version, [])

    @property
    def versions(self) -> list[int]:
        """Those that a caller may ask for by number."""
        on_trial = [self.route.candidate.version] if self.route.candidate else []
        return sorted({self.route.version, *on_trial, *(link.target.version for link in self.own_links)})

    def version_named(self, name: str) -> int | None:
        """By its number or a label. None leaves the choice to the gateway."""
        if not name:
            return None
        version = int(name) if name.isascii() and name.isdigit() and len(name) < 10 else self.route.labels.get(name)
        if version is None or version not in self.versions:
            asked = f'"{name}"' if version is None or name == str(version) else f'{version} ("{name}")'
            served = " and ".join(map(str, self.versions))
            raise Rejection(404, f'The endpoint "{self.name}" does not serve version {asked}. It serves {served}.')
        return version

    def is_ready(self, version: int | None = None) -> bool:
        """One that sleeps is ready: a client that waited for readiness would never send the request that wakes it."""
        links = self.own_links if version is None else self.links_of(version)
        return bool(links) or (self.route.asleep and version in (None, self.route.version))

    async def change(self, within: float) -> None:
        """Waits until the route changes or a link connects."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self._changed.wait()

    def _announce(self) -> None:
        relieved = not self.own_links or any(link.ready for link in self.own_links)
        for link in [link for link in self._standby if relieved or not link.ready]:
            link.retire()
            self._standby.remove(link)
            self._draining.append(link)
        self._changed.set()
        self._changed = asyncio.Event()
