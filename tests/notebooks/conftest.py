"""Notebooks for tests that run Django in this process, and no Jupyter."""

import pytest


@pytest.fixture
def notebook(owner, project, node):
    """The owner's, as the API shows it. It has never been started."""
    return owner.post(f"/projects/{project.pk}/notebooks", start=False)


@pytest.fixture
def running_notebook(owner, notebook, node):
    """With its live `attempt`, and the `token` that its process would have."""
    from tests.support import attempts

    attempt, token = attempts.start(owner.post(f"/notebooks/{notebook['id']}/start")["workload"]["id"], node)
    return owner.get(f"/notebooks/{notebook['id']}") | {"attempt": attempt, "token": token}
