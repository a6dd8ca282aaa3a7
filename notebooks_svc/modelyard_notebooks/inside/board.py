"""What JupyterLab's pages are to tell the user."""

import os
import uuid
from typing import Any

from modelyard.workspace import MEMORY_VARIABLE
from modelyard_notebooks.inside.contract import Notice, Plan


class Board:
    def __init__(self, plan: Plan) -> None:
        self.notice = Notice()
        self.stopping = False
        self.cloning = False
        self.messages: dict[str, str] = {}
        self.plan = plan
        self._start = uuid.uuid4().hex

    def post(self, subject: str, text: str) -> None:
        """It also goes to the log. Any thread may call this."""
        print(text, flush=True)
        self.messages = self.messages | {subject: text}

    def for_pages(self) -> dict[str, Any]:
        return self.notice.model_dump() | {
            "start": self._start,
            "name": self.plan.name,
            "link": self.plan.link,
            "memory_mb": int(os.environ.get(MEMORY_VARIABLE, 0)),
            "messages": self.messages,
            "cloning": self.cloning,
            "stopping": self.stopping,
        }
