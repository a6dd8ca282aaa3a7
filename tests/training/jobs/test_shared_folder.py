from modelyard.cluster.models import Workload
from modelyard.volumes import services as volumes
from modelyard.volumes.models import Volume


def test_a_job_and_its_repeat_are_each_pinned_to_where_the_shared_folder_is_then(owner, project, node, submit_files):
    job = submit_files({"main.py": "pass"}, shared=True)
    Volume.objects.filter(pk=volumes.shared_of(project).pk).update(node=node)
    again, plain = owner.post(f"/jobs/{job['id']}/again"), submit_files({"main.py": "pass"})
    found = [(each["shared"], Workload.objects.get(pk=each["id"]).pin) for each in (job, again, plain)]
    assert found == [(True, ""), (True, node.pk), (False, "")]


def test_code_that_lies_where_the_shared_folder_would_is_refused(owner, project, node, snapshot):
    body = {"snapshot_id": snapshot({"main.py": "pass", "shared/helper.py": "pass"}), "shared": True}
    assert owner.refusal("POST", f"/projects/{project.pk}/jobs", body) == (
        422,
        "The shared folder appears at shared/, and this job has shared/helper.py there. Rename that, or move it.",
    )
