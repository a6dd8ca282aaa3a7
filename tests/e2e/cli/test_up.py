"""Starting and stopping the site."""

import re
import socket

import httpx
import pytest

from tests.e2e.cli.steps import TOKEN
from tests.support.site import Site, is_alive, modelyard
from tests.support.waiting import free_ports

pytestmark = pytest.mark.slow


def refusal(data_dir, *flags, **variables):
    result = modelyard("up", "--data-dir", data_dir, "--port", free_ports(1)[0], *flags, variables=variables)
    assert result.returncode == 1
    return result.stderr


@pytest.mark.parametrize("flag", ["--port", "--inference-port", "--grpc-port"])
def test_a_port_in_use_is_named(tmp_path, flag):
    # With SO_REUSEPORT, as another site's server would have it.
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as holder:
        port = holder.getsockname()[1]
        assert re.search(f"Port {port} .* in use.* {flag}", refusal(tmp_path, flag, port))


def test_a_data_folder_is_used_by_one_site_at_a_time(site):
    assert "already running" in refusal(site.data_dir)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("MODELYARD_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/db"),
        ("MODELYARD_DATABASE_URL", "mysql://me:hunter2@127.0.0.1:{port}/db"),
        ("MODELYARD_BROKER_URL", "redis://:hunter2@127.0.0.1:{port}/0"),
        ("MODELYARD_BROKER_URL", "redis://[x"),
        ("MODELYARD_LEASE_SECONDS", "soon"),
        ("MODELYARD_ADMIN_TOKEN", "two words"),
    ],
)
def test_a_bad_variable_is_named_without_its_password(tmp_path, variable, value):
    message = refusal(tmp_path, **{variable: value.format(port=free_ports(1)[0])})
    assert (variable in message, "hunter2" in message) == (True, False), message


def test_managing_a_folder_that_has_no_site_names_the_variable(tmp_path):
    result = modelyard("manage", "changepassword", "ada", variables={"MODELYARD_DATA_DIR": str(tmp_path)})
    assert (result.returncode, "MODELYARD_DATA_DIR" in result.stderr) == (1, True)


def test_a_new_site_limits_uploads_and_stops_whole_on_ctrl_c(tmp_path):
    with Site(tmp_path, TOKEN, variables={"MODELYARD_MAX_UPLOAD_MB": "0.01"}, fresh=True) as site:
        assert httpx.get(f"{site.url}/healthz", trust_env=False).status_code == 200
        assert site.setup_link.startswith(f"{site.url}/setup#token=")
        (tmp_path / "large.csv").write_text("a,b\n" + "1,2\n" * 5000)
        assert "MODELYARD_MAX_UPLOAD_MB" in site.cli("dataset", "upload", "large.csv").stderr

        children = site.processes()
        assert len(children) >= 4
        # Only workloads may use a GPU. The worker alone keeps the list of those that it may hand out.
        assert {child.environ()["KEEL_PLATFORMS"] for child in children} == {"cpu"}
        hidden = [child for child in children if child not in site.processes("worker")]
        assert {child.environ()["CUDA_VISIBLE_DEVICES"] for child in hidden} == {""}
        assert site.stop() == 0
        assert [child for child in children if is_alive(child)] == []
        assert site.output.endswith("Ctrl-C stops it.\n")
