"""Where a lasting folder is, who may have it, and how it goes."""

import shutil

import pytest
from django.utils import timezone

from modelyard.cluster.models import Node
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import attempts, nodes
from modelyard.core.errors import Conflict, Invalid
from modelyard.volumes import mounting, services, stores
from modelyard.volumes.models import Volume


@pytest.fixture
def volume(tmp_path):
    (folder := tmp_path / "volume").mkdir()
    return folder


def placed(workload):
    Scheduler(nudge=lambda attempt, node: None).run_pass(timezone.now())
    workload.refresh_from_db()
    live = workload.attempts.filter(ended_at=None).first()
    return live.node.name if live else workload.reason


def test_requeued_work_waits_for_the_node_on_which_its_first_attempt_made_its_home(machine, submit, home):
    machine("a"), (b := machine("b"))
    preparer = b.prepare(workload := submit(home))
    with b.mount(preparer, home=home) as equipment:
        (equipment.writable["home"] / "work.txt").write_text("mine")
        assert equipment.variables == {"MODELYARD_HOME_DIR": str(equipment.writable["home"])}
    nodes.leave(b.node)
    attempts.finish(preparer.attempt.pk, "lost", "Gone.")
    assert placed(workload) == 'Waiting for the node "b", which holds its files: it is offline.'
    nodes.renew(b.node)
    assert placed(workload) == "b"


def test_of_two_that_first_use_a_folder_on_different_nodes_one_starts_again_beside_the_other(machine, submit, shared):
    a, b = machine("a"), machine("b")
    first, second = b.prepare(submit(shared)), a.prepare(loser := submit(shared))
    with b.mount(first, shared=shared), pytest.raises(attempts.StaleAttempt), a.mount(second, shared=shared):
        pass
    assert placed(loser) == "b"


def test_a_new_home_goes_to_the_shared_folders_node_and_one_elsewhere_does_without(
    machine, submit, use, project, home, shared
):
    a, b = machine("a"), machine("b")
    use(a, home), use(b, shared)
    assert placed(submit(services.create_home(project), shared)) == "b"
    preparer = a.prepare(submit(home, shared))
    with a.mount(preparer, home=home, shared=shared) as equipment:
        assert list(equipment.writable) == ["home"]
    assert preparer.said == [
        'The project\'s shared folder is on the node "b", and the site has no volume for it. This starts without it.'
    ]


def test_a_home_waits_for_the_process_that_still_has_it_on_another_node(machine, submit, home, volume, monkeypatch):
    monkeypatch.setattr(mounting, "_INTERVAL", 0)
    a, b = machine("a", volume), machine("b", volume)
    stale = a.mount(a.prepare(submit(home)), home=home)
    (stale.__enter__().writable["home"] / "work.txt").write_text("mine")
    preparer = b.prepare(submit(home))
    preparer.check = lambda: preparer.said and stale.__exit__(None, None, None)
    with b.mount(preparer, home=home) as equipment:
        assert (equipment.writable["home"] / "work.txt").read_text() == "mine"
    assert preparer.said == ["The home folder is still held by an earlier process. This starts once that has ended."]


def test_an_unmounted_volume_never_gives_an_empty_home(machine, submit, use, site_admin, home, volume, tmp_path):
    a = machine("a", volume)
    use(a, home)
    (beneath := tmp_path / "beneath").mkdir()
    b = machine("b", beneath)
    listed = {node["name"]: node for node in site_admin.get("/nodes")["items"]}
    assert (listed["a"]["has_volume"], listed["b"]["has_volume"]) == (True, False)
    assert "Is it mounted?" in listed["b"]["volume_problem"]
    assert attempts.place(submit(home).pk, b.node.pk, [], timezone.now()) is None

    preparer = a.prepare(workload := submit(home))
    a.volume = beneath
    with pytest.raises(attempts.StaleAttempt), a.mount(preparer, home=home):
        pass
    a.tend()
    assert "Its files are on the site's volume, and no node has that mounted." in placed(workload)
    assert list(beneath.iterdir()) == []
    a.volume = volume
    a.tend()
    assert placed(workload) == "a"


def test_another_sites_volume_is_left_alone(machine, volume):
    (volume / stores.MARKER).write_text("theirs")
    assert "the volume of another site" in machine("a", volume).node.volume_problem
    assert (volume / stores.MARKER).read_text() == "theirs"


def test_a_home_that_has_vanished_is_not_made_again(machine, submit, use, home):
    shutil.rmtree(folder := use(a := machine("a"), home))
    with pytest.raises(Conflict, match="The home folder is missing from"), a.mount(a.prepare(submit(home)), home=home):
        pass
    assert not folder.exists()


def test_a_home_moves_to_a_new_volume_once_nothing_has_it(machine, submit, use, home, volume):
    old = use(a := machine("a"), home)
    (old / "run.sh").write_text("true")
    (old / "run.sh").chmod(0o755)
    (old / "shared").symlink_to("/run/modelyard/shared")
    with a.mount(a.prepare(workload := submit(home)), home=home):
        a.volume = volume
        a.tend()
        assert not Volume.objects.get(pk=home.pk).on_site_volume
    a.tend()
    assert (old / "run.sh").exists()
    a.tend()
    new = use(machine("b", volume), home)
    assert (old.exists(), home.node, new.is_relative_to(volume)) == (False, None, True)
    assert ((new / "run.sh").stat().st_mode & 0o777, str((new / "shared").readlink())) == (
        0o755,
        "/run/modelyard/shared",
    )
    workload.refresh_from_db()
    assert workload.pin == "volume"


@pytest.fixture
def moved(machine, use, home, volume):
    """A machine whose home has just been copied to the volume, and the old and the new copy."""
    (old := use(a := machine("a"), home)).joinpath("work.txt").write_text("old")
    a.volume = volume
    a.tend()
    return a, old, stores.Store(volume).folder(home.pk)


def test_the_old_copy_stays_while_the_volume_lacks_the_new_one(moved):
    a, old, new = moved
    shutil.rmtree(new)
    a.tend()
    assert (old / "work.txt").read_text() == "old"


@pytest.mark.parametrize("disk_too", [False, True])
def test_a_backup_from_before_a_move_costs_no_later_work(moved, use, home, volume, disk_too):
    a, old, new = moved
    (new / "work.txt").write_text("later")
    if not disk_too:
        shutil.rmtree(old)
    Volume.objects.update(on_site_volume=False, node=a.node)
    a.tend()
    assert (use(a, home) / "work.txt").read_text() == ("old" if disk_too else "later")
    assert [file.read_text() for file in volume.glob("set-aside/*/work.txt")] == ["later"] * disk_too


@pytest.mark.parametrize("on_volume", [False, True])
def test_a_deleted_home_goes_once_nothing_has_it_and_takes_nothing_else(
    machine, submit, home, volume, tmp_path, on_volume
):
    a = machine("a", volume if on_volume else None)
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept").touch()
    with a.mount(a.prepare(submit(home)), home=home) as equipment:
        folder = equipment.writable["home"]
        (folder / "link").symlink_to(outside)
        (unknown := folder.with_name("unknown")).mkdir()
        services.delete(home)
        a.tend()
        assert folder.exists()
    a.tend()
    assert (folder.exists(), Volume.objects.exists()) == (False, False)
    assert (outside / "kept").exists()
    assert unknown.exists()


def test_a_node_that_holds_folders_is_removed_only_knowingly_and_brings_them_back(
    machine, submit, use, site_admin, home, shared
):
    a, _ = machine("a"), machine("b")
    (use(a, home) / "data").write_bytes(b"x" * 5000), use(a, shared)
    a.tend()
    nodes.leave(a.node)
    assert site_admin.get(f"/nodes/{a.node.pk}/folders") == {"homes": 1, "shared": 1, "size": 5000}
    status, detail = site_admin.refusal("DELETE", f"/nodes/{a.node.pk}")
    assert (status, '"a" holds the only copy of 1 home folder and 1 shared folder' in detail) == (409, True)
    assert Node.objects.count() == 2
    assert site_admin.call("DELETE", f"/nodes/{a.node.pk}?abandon_files=true").status_code == 204
    with pytest.raises(Invalid, match="Its files are on a node that has been removed"):
        submit(home)
    nodes.join("a", cores=2, simulated_gpus=0, relay=a.address)
    assert placed(submit(home)) == "a"


def test_the_shared_folder_is_cleared_only_while_nothing_has_it(machine, use, owner, project, shared):
    (use(a := machine("a"), shared) / "data").touch()
    job = owner.post(f"/projects/{project.pk}/jobs", script="pass", name="sums", shared=True, memory_gb=0)
    assert owner.refusal("DELETE", f"/projects/{project.pk}/shared") == (
        409,
        'The job "sums" has the shared folder, or is waiting for it. Stop that first.',
    )
    owner.post(f"/workloads/{job['id']}/cancel")
    assert owner.call("DELETE", f"/projects/{project.pk}/shared").status_code == 204
    a.tend()
    assert list(a.folder.glob("volumes/folders/*")) == []
    assert list(use(a, services.shared_of(project)).iterdir()) == []
