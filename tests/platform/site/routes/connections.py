FOR_ANY_USER = {"GET /connection-hosts"}
FOR_ADMINS = {"POST /connection-hosts", "DELETE /connection-hosts/{host_id}"}
FOR_MEMBERS = {"GET /connections/{connection_id}/entries"}
# No host of theirs is allowed, so nothing is contacted.
NOT_READY = {"GET /connections/{connection_id}/entries", "POST /connections/{connection_id}/preview"}

_TARGET = {"kind": "postgresql", "host": "127.0.0.1", "database": "d", "username": "u"}


def prepare(world):
    from modelyard.connections.models import AllowedHost

    connection = {"name": "c", "target": _TARGET, "secret": "s", "writable": True}
    write = {"dataset_id": world.fixture("dataset")["id"], "destination": "t", "mode": "append"}
    path = f"/projects/{world.project.pk}/connections"
    busy, idle = (world.owner.post(path, **connection | {"name": name})["id"] for name in ("busy", "idle"))
    world.ids |= {
        "connection_id": idle,
        "write_id": world.owner.post(f"/connections/{busy}/writes", **write)["id"],
        "host_id": AllowedHost.objects.create(pattern="unused.invalid").pk,
    }
    world.bodies |= {
        "POST /connection-hosts": {"pattern": "other.invalid"},
        "POST /projects/{project_id}/connections": connection,
        "PUT /connections/{connection_id}": connection,
        "POST /projects/{project_id}/connections/test": {"target": _TARGET},
        "POST /connections/{connection_id}/preview": {"path": "t"},
        "POST /connections/{connection_id}/imports": {"path": "t"},
        "POST /connections/{connection_id}/writes": write,
    }
