"""What `test_access.py` needs to know about the routes, in one file for each subject.

A route is written `"POST /projects/{project_id}/runs"`. Unless a file lists it in one of these sets, it must guard a
project: a viewer may GET, only a member may do anything else, and to everyone else nothing there exists.

    PUBLIC              needs no user
    FOR_ANY_USER        gives only the caller's own things, or what is the same for everyone
    FOR_ITS_USER        names something of `owner`'s, which to everyone else does not exist
    FOR_ITS_OWNER       names something of `owner`'s in a project, whose other people see it and are refused
    FOR_ADMINS          site admins only
    FOR_PROCESSES       the site's own processes, and no user
    FOR_TEAM            anyone in the team, and site admins
    FOR_TEAM_ADMINS     the team's admins, and site admins
    FOR_ANY_TEAMS_ADMIN gives a team's admin what concerns their own teams
    FOR_VIEWERS         guards a project, and a viewer may call it although it is no GET
    FOR_MEMBERS         guards a project, and a viewer may not call it although it is a GET
    FOR_PROJECT_ADMINS  guards a project, and a member may not call it
    OVERSEEN            guards a project, and site admins reach it too

`NOT_READY` lists routes that are only tried by those who must be refused, since answering needs a result or a server.
`UNAUDITED` lists those that write to the database and rightly leave no entry in the audit log.

A file may define `prepare(world)`, which makes the rows that its routes name and says how to call them. See `World`.
"""

import importlib
import pkgutil
from urllib.parse import urlencode


def subjects():
    return [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]


def listed(name):
    return {route for subject in subjects() for route in getattr(subject, name, ())}


class World:
    """`owner`'s `project`, which is open to `team`. Every request is well formed, so only rights can refuse it."""

    def __init__(self, fixture, owner, team, project):
        self.fixture = fixture  # Gives any of pytest's fixtures by name, such as "dataset", "pipeline" or "node".
        self.owner, self.team, self.project = owner, team, project
        self.ids = {"project_id": project.pk, "team_id": team.pk}  # By path parameter.
        self.ids_for = {}  # By route, where a parameter's name means something else there.
        self.queries = {}  # By route.
        self.bodies = {}  # By route. A POST, PUT or PATCH that has none sends {"name": "n"}.
        self.senders = {}  # By route, for what is not JSON: `sender(caller, path)` gives the response.

    def send(self, caller, route):
        method, template = route.split()
        try:
            path = template.format(**self.ids | self.ids_for.get(route, {}))
        except KeyError as name:
            raise AssertionError(f"No file in {__name__} gives {name} for {route}.") from None
        if route in self.queries:
            path += f"?{urlencode(self.queries[route])}"
        if route in self.senders:
            return self.senders[route](caller, path)
        default = {"name": "n"} if method in ("POST", "PUT", "PATCH") else None
        return caller.call(method, path, self.bodies.get(route, default))
