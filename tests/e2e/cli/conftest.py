from types import SimpleNamespace

import pytest

from tests.support.site import Site

pytest.register_assert_rewrite("tests.e2e.cli.steps")


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    from tests.e2e.cli.steps import TOKEN

    with Site(tmp_path_factory.mktemp("site"), TOKEN, arguments=["--simulate-gpus=1"]) as running:
        yield running
        assert "Traceback" not in running.output
    assert "Killing worker" not in running.output


@pytest.fixture(scope="package")
def flowers(site, tmp_path_factory):
    """A dataset, and a model that was trained on it and deployed."""
    from tests.e2e.cli.steps import deploy_flowers

    folder = tmp_path_factory.mktemp("flowers")
    run, deployment = deploy_flowers(site, folder)
    return SimpleNamespace(file=folder / "flowers.csv", run=run, deployment=deployment)
