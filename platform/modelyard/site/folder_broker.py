"""kombu's filesystem transport, with messages that appear whole.

kombu's own writes each in place, and a worker that reads one half written exits, which ends all of its node's work.
"""

import time
import uuid
from json import JSONDecodeError
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.exceptions import ChannelError
from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{round(time.monotonic() * 1000)}_{uuid.uuid4()}.draft")
        try:
            draft.write_text(dumps(payload), encoding="utf-8")
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        except OSError as error:
            raise ChannelError(f"A message cannot be written to {draft.parent}: {error.strerror}.") from error

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except JSONDecodeError:
            # A power cut can leave an empty file. The scheduler repeats whatever it would have said.
            raise Empty from None


class Transport(filesystem.Transport):
    Channel = Channel
