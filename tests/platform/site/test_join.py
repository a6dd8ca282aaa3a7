"""What `modelyard worker` refuses, and how it says so."""

import os

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from modelyard.site import bootstrap, join, mark, ports
from modelyard.site.environment import StartupError
from tests.support.waiting import free_ports


@pytest.fixture
def site(transactional_db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    mark.write()
    bootstrap.check_for_worker()


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})

    def refusal(web_url=None, name="second"):
        with pytest.raises(StartupError) as error:
            join.run(join.Options(web_url, name, tmp_path / "node", 0, None, None, None, "", ""))
        assert not (tmp_path / "node").exists()
        return str(error.value)

    return refusal


def test_every_missing_setting_is_named_at_once(refusal):
    named = [line.split(",")[0].strip() for line in refusal().splitlines()[1:]]
    assert named == ["--web-url", "MODELYARD_DATABASE_URL", "MODELYARD_BROKER_URL", "MODELYARD_SECRET_KEY"]


def test_a_bad_name_or_address_is_refused(refusal):
    os.environ.update(MODELYARD_DATABASE_URL="given", MODELYARD_BROKER_URL="given", MODELYARD_SECRET_KEY="given")
    assert refusal(name="../up").startswith("--name takes")
    assert refusal("site:8000").startswith("--web-url takes an address")
    assert refusal(f"http://127.0.0.1:{free_ports(1)[0]}").startswith("The web app does not answer")


def test_a_relays_address_may_leave_out_either_half():
    texts = ["node-2:9000", "[fd00::2]:9000", ":9000", "10.0.0.2", ""]
    expected = [("node-2", 9000), ("fd00::2", 9000), ("", 9000), ("10.0.0.2", 0), ("", 0)]
    assert [ports.split(text, "--relay") for text in texts] == expected
    for text in ("fd00::2", "node:port", "node:70000"):
        with pytest.raises(StartupError, match="--relay takes HOST or HOST:PORT"):
            ports.split(text, "--relay")


@pytest.mark.parametrize(
    ("setting", "value", "complaint"),
    [
        ("SECRET_KEY", "another", "This is not the site's secret key"),
        ("MEDIA_ROOT", "/nonexistent/files", "is not the folder in which this site stores its files"),
        ("CELERY_BROKER_URL", "redis://127.0.0.1:1", "The site uses another message broker"),
    ],
)
def test_a_worker_that_differs_from_the_site_is_told_how(site, settings, setting, value, complaint):
    setattr(settings, setting, value)
    with pytest.raises(StartupError, match=complaint):
        bootstrap.check_for_worker()


def test_a_worker_of_another_version_is_told_which_side_to_upgrade(site):
    applied = MigrationRecorder(connection).migration_qs
    last = applied.filter(app="cluster").latest("name")
    try:
        applied.filter(pk=last.pk).update(name="9999_from_the_future")
        with pytest.raises(StartupError, match="The site runs a later Modelyard"):
            bootstrap.check_for_worker()
        applied.filter(pk=last.pk).delete()
        with pytest.raises(StartupError, match=f"not migrated .* lacks cluster.{last.name}"):
            bootstrap.check_for_worker()
    finally:
        last.save()
