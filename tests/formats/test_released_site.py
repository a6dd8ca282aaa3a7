"""A site's rows and files, as release 0.1 wrote them, migrated to today's schema.

Olive owns Botany, and Tom is a member of it. Oscar owns Zoology, and Ada is the site's admin. Botany has a dataset, a
pipeline, a run that failed, one that is running, one that waits, and an endpoint.
"""

import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from modelyard.cluster.models import Attempt, Node, Workload
from modelyard.cluster.scheduler.loop import Scheduler
from tests.support.fixtures import PASSWORD, Caller

SITE = Path(__file__).parent / "release-0.1" / "site"
ROWS = [json.loads(line) for line in (SITE / "rows.jsonl").read_text().splitlines()]
FIRST = ("accounts", "datasets", "endpoints", "pipelines", "projects", "registry", "runs", "sessions")
RELEASED = [("cluster", "0002_gpu_checks"), *((app, "0001_initial") for app in FIRST)]


def rows(model):
    return {row["pk"]: row["fields"] for row in ROWS if row["model"] == model}


def drop_tables():
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")


@transaction.atomic
def load_rows(released):
    for row in ROWS:
        model = released.get_model(row["model"])
        fields = [field for field in model._meta.concrete_fields if not field.primary_key]
        values = {field.attname: field.to_python(row["fields"][field.name]) for field in fields}
        model(pk=row["pk"], **values).save_base(raw=True)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), released.get_models()):
            cursor.execute(statement)


@pytest.fixture
def upgraded(transactional_db, settings):
    shutil.copytree(SITE / "files", settings.MEDIA_ROOT, dirs_exist_ok=True)
    drop_tables()
    try:
        load_rows(MigrationExecutor(connection).migrate(RELEASED).apps)
    finally:
        call_command("migrate", verbosity=0)


def changed_values():
    for row in ROWS:
        model = apps.get_model(row["model"])
        stored = model._base_manager.get(pk=row["pk"])
        for field in model._meta.concrete_fields:
            now = field.value_from_object(stored)
            if field.name in row["fields"] and now != field.to_python(row["fields"][field.name]):
                yield f"{row['model']}.{field.name}"
        gone = set(row["fields"]) - {field.name for field in model._meta.get_fields()}
        yield from (f"{row['model']}.{name}" for name in gone)


@pytest.mark.database
def test_everything_opens_and_for_the_same_people(upgraded):
    # An original is now a list of parts, and is downloaded below.
    assert set(changed_values()) == {"datasets.datasetversion.original_key"}
    names = {id: user["username"] for id, user in rows("accounts.user").items()}
    callers = {name: Caller(token=f"token-of-{name}") for name in names.values()}
    members = {(names[row["user"]], row["project"]) for row in rows("projects.membership").values()}
    assert len(members) == 7
    listed = {(name, p["id"]): p["role"] for name, caller in callers.items() for p in caller.get("/projects")["items"]}
    assert set(listed) == members
    assert "viewer" not in listed.values()

    kinds = {
        "datasets": "datasets.dataset",
        "pipelines": "pipelines.pipeline",
        "workloads": "cluster.workload",
        "runs": "runs.run",
        "models": "registry.model",
        "endpoints": "endpoints.endpoint",
    }
    paths = [f"/{kind}/{id}" for kind, model in kinds.items() for id in rows(model)]
    paths += [f"/workloads/{id}/logs" for id in rows("cluster.workload")]
    paths += [f"/datasets/{id}/rows" for id in rows("datasets.dataset")]
    assert len(paths) == 16
    for name, status in {"olive": 200, "tom": 200, "oscar": 404}.items():
        assert {path: callers[name].call("GET", path).status_code for path in paths} == dict.fromkeys(paths, status)
    (chunk,) = rows("cluster.logchunk").values()
    assert callers["tom"].get(f"/workloads/{chunk['workload']}/logs")["text"] == chunk["text"]
    (version,) = rows("datasets.datasetversion").values()
    original = callers["tom"].call("GET", f"/datasets/{version['dataset']}/versions/1/download").getvalue()
    assert original == (SITE / "files" / version["original_key"]).read_bytes()
    # A site admin gains the state of workloads, and nothing else.
    opened = {path for path in paths if callers["ada"].call("GET", path).status_code == 200}
    assert opened <= {f"/workloads/{id}" for id in rows("cluster.workload")}

    states = {id: workload["state"] for id, workload in rows("cluster.workload").items()}
    assert dict(Workload.objects.filter(team__is_default=True).values_list("pk", "state")) == states
    outcomes = {id: attempt["outcome"] for id, attempt in rows("cluster.attempt").items()}
    assert dict(Attempt.objects.values_list("pk", "outcome")) == outcomes

    # What was waiting starts, and what was running keeps its place.
    Node.objects.update(lease_expires_at=timezone.now() + timedelta(minutes=5))
    Scheduler(nudge=lambda attempt, node: None).run_pass(timezone.now())
    started = {id: "starting" if state == "queued" else state for id, state in states.items()}
    assert dict(Workload.objects.values_list("pk", "state")) == started

    visitor = Caller()
    visitor.post("/login", username="oscar", password=PASSWORD)
    (visitor.http.cookies["modelyard_session"],) = rows("sessions.session")
    assert visitor.get("/me")["username"] == "olive"
    (pipeline,) = rows("pipelines.pipeline")
    run = callers["tom"].post(f"/pipelines/{pipeline}/runs")
    assert run["state"] == "queued"
    callers["ada"].post("/users", username="newcomer", password=PASSWORD)
    newcomer = Caller(token=Caller().post("/login", username="newcomer", password=PASSWORD)["secret"])
    assert [project["name"] for project in newcomer.get("/projects")["items"]] == ["Personal"]
