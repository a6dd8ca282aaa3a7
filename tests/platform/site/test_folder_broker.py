from queue import Empty

import pytest
from kombu import Connection


def test_a_damaged_message_is_dropped_and_the_next_arrives(settings, tmp_path):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out"), str(tmp_path))
    options = folders | {"control_folder": str(tmp_path / "control")}
    (tmp_path / "0_cut.node.msg").touch()
    with Connection(transport=settings.CELERY_BROKER_TRANSPORT, transport_options=options) as connection:
        queue = connection.SimpleQueue("node", no_ack=True)
        queue.put({"attempt": "é"})
        with pytest.raises(Empty):
            queue.get_nowait()
        assert queue.get_nowait().payload == {"attempt": "é"}
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == []
