import io

import pytest

from modelyard.client.cli.relaying import Relay


class Terminal(io.StringIO):
    def isatty(self):
        return True


def relayed(stream, pieces):
    with Relay(stream) as relay:
        for piece in pieces:
            relay.write(piece)
    return stream.getvalue()


WRITTEN = "\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07\x1b[2J\x9b\r 1%\r99%\nend"


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
def test_a_terminal_gets_colours_and_bars_and_a_pipe_plain_lines_and_neither_is_steered(size):
    pieces = [WRITTEN[at : at + size] for at in range(0, len(WRITTEN), size)]
    assert relayed(Terminal(), pieces) == "\x1b[31mred\x1b[0m\n\r\x1b[K 1%\r\x1b[K99%\nend\n\x1b[0m"
    assert relayed(io.StringIO(), pieces) == "red\n99%\nend\n"


def test_a_pipe_gets_the_last_drawing_of_a_bar_that_never_ended():
    assert relayed(io.StringIO(), ["0%", "\r5%", "\r9%"]) == "0%\n9%\n"
