import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelyard_serving.replica.frames import FrameTooLarge, Unpacker, pack


@given(st.lists(st.binary(max_size=40), max_size=5), st.integers(1, 50))
def test_frames_are_found_however_their_bytes_are_cut(bodies, step):
    frames = [(id, 200, 0, body) for id, body in enumerate(bodies)]
    data, unpacker = b"".join(pack(*frame) for frame in frames), Unpacker()
    assert [frame for at in range(0, len(data), step) for frame in unpacker.feed(data[at : at + step])] == frames


def test_a_frame_over_the_limit_is_refused_by_its_header():
    with pytest.raises(FrameTooLarge):
        Unpacker(10).feed(pack(1, 200, 0, bytes(11))[:20])
