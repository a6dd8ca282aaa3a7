"""A real site on PostgreSQL, with a second scheduler process beside its own."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

import psycopg
import pytest

from tests.e2e.cli.steps import TOKEN
from tests.support.servers import Postgres
from tests.support.site import Site, clean_environment
from tests.support.waiting import eventually

# At each commit that places work, the database itself notes what the team then holds. A scheduler rings the
# doorbell whenever it has tried to place work, whether or not the other was first.
WITNESS = """
CREATE TABLE witnessed (gpus bigint, firm_gpus bigint, millicpus bigint);
CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO witnessed
    SELECT sum(gpus), sum(gpus * (NOT preemptible)::int), sum(millicpus)
    FROM cluster_attempt JOIN cluster_workload ON workload_id = cluster_workload.id WHERE ended_at IS NULL;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER witness AFTER INSERT ON cluster_attempt
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION witness();
CREATE TABLE ringers (name text);
CREATE RULE ringing AS ON UPDATE TO cluster_doorbell DO INSERT INTO ringers SELECT current_setting('application_name');
"""
HELD_AT_EACH_START = """
SELECT sum(gpus), sum(gpus * (NOT preemptible)::int), sum(millicpus)
FROM cluster_attempt one
JOIN cluster_attempt live ON live.created_at <= one.created_at AND one.created_at < live.ended_at
JOIN cluster_workload ON live.workload_id = cluster_workload.id GROUP BY one.id
"""
SHARED_GPUS = """
SELECT count(*) FROM cluster_attempt one JOIN cluster_attempt other ON one.id < other.id
WHERE one.created_at < other.ended_at AND other.created_at < one.ended_at
AND EXISTS (SELECT FROM jsonb_array_elements(one.gpu_indices) gpu WHERE other.gpu_indices @> gpu)
"""


@contextmanager
def second_scheduler(site, variables):
    # It ends when its input does, so it cannot outlive the test.
    program = """import os, sys, threading
from modelyard.site.processes import scheduler
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
scheduler.main()"""
    variables = clean_environment(**variables, MODELYARD_DATA_DIR=str(site.data_dir), PGAPPNAME="second")
    with subprocess.Popen([sys.executable, "-c", program], env=variables, stdin=subprocess.PIPE) as process:
        yield process


@pytest.mark.slow
def test_fifty_submissions_at_once_and_two_schedulers_never_exceed_a_quota(tmp_path):
    random = Random(0)
    asks = [
        {"gpus": random.choice([1, 1, 2]), "cpus": random.choice([0.1, 0.3]), "memory_gb": 0}
        | {"priority": number, "preemptible": random.random() < 0.6}
        for number in range(50)
    ]
    with Postgres(migrated=True) as database, psycopg.connect(database.url, autocommit=True) as sql:
        variables = {"MODELYARD_DATABASE_URL": database.url}
        with (
            Site(tmp_path, TOKEN, variables=variables, arguments=["--simulate-gpus=16"]) as site,
            second_scheduler(site, variables) as second,
        ):
            eventually(lambda: site.get("/nodes")["items"])
            eventually(lambda: sql.execute("SELECT 1 FROM pg_stat_activity WHERE application_name = 'second'").rowcount)
            sql.execute(WITNESS)
            site.json("quota", "set", "Default", "--guaranteed=3", "--borrow-limit=2", "--cpus=1")
            path = f"/projects/{site.get('/me/project')['id']}"

            def submit(hardware):
                return site.post(f"{path}/jobs", script="pass", filename="nothing.py", **hardware)

            def states():
                return [state for (state,) in sql.execute("SELECT state FROM cluster_workload")]

            with ThreadPoolExecutor(len(asks)) as pool:
                list(pool.map(submit, asks))
            eventually(lambda: not {"queued", "starting", "running"} & set(states()), timeout=240)
            assert (states(), second.poll()) == (["succeeded"] * 50, None)
            assert "deadlock" not in site.output and "Traceback" not in site.output

        assert ("second",) in sql.execute("SELECT name FROM ringers").fetchall()
        for held in ("SELECT * FROM witnessed", HELD_AT_EACH_START):
            gpus, firm_gpus, millicpus = map(max, zip(*sql.execute(held).fetchall(), strict=True))
            assert firm_gpus <= 3 < gpus <= 5
            assert millicpus <= 1000
        assert sql.execute(SHARED_GPUS).fetchone() == (0,)
