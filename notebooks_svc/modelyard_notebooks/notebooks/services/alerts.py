"""The notices that a notebook's owner gets."""

import math
from datetime import datetime, timedelta

from modelyard.cluster.durations import spell
from modelyard.notices.models import Notice
from modelyard.notices.services import notify
from modelyard_notebooks.notebooks.idleness import Ending
from modelyard_notebooks.notebooks.models import Stay

_KEPT = "Its files and packages are kept, and its kernels' variables are not."


def about_to_stop(stay: Stay, ending: Ending, now: datetime) -> None:
    seconds = max(math.ceil((ending.at - now).total_seconds()), 1)
    left = spell(timedelta(seconds=seconds if seconds < 60 else round(seconds / 60) * 60))
    if ending.cause == "idle":
        text = f"It is idle. Use it, or extend it on its page, to keep it running. {_KEPT}"
    else:
        text = f"It is reaching the longest time that a notebook may run on this site. {_KEPT}"
    _tell(stay, f"warning {now.isoformat()}", f"stops in {left}", text)


def stopped(stay: Stay, reason: str) -> None:
    _tell(stay, "stopped", "was stopped", f"{reason} {_KEPT}")


def out_of_memory(stay: Stay, what: str) -> None:
    """Once in a stay: whoever is trying what fits sees the later ones in JupyterLab."""
    _tell(stay, "memory", "ran out of memory", f"{what} Give the notebook more memory, and start it again.")


def _tell(stay: Stay, key: str, event: str, text: str) -> None:
    notebook, kind = stay.notebook, Notice.Kind.NOTEBOOK
    title = f'The notebook "{notebook.name}" {event}'
    notify([notebook.owner_id], kind, key=f"{stay.pk} {key}", title=title, text=text, link=notebook.page)
