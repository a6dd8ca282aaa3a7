import pytest

from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import workloads
from tests.support.databases import rewound


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_script_that_the_first_release_stored_opens_and_runs_again(owner, project, node, perform):
    script = "import sys; open('outputs/said', 'w').write(sys.argv[1])"
    workload = workloads.submit(project, owner.user, kind="job", name="old", needs=Needs(1000))
    with rewound(("jobs", "0001_initial")) as apps:
        old = apps.get_model("jobs", "Job")
        old.objects.create(workload_id=workload.pk, filename="old.py", script=script, arguments=["hello"])

    assert owner.call("GET", f"/jobs/{workload.pk}/script").getvalue().decode() == script
    assert perform(owner.post(f"/jobs/{workload.pk}/again")).outputs == {"said": b"hello"}
