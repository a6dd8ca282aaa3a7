from datetime import datetime
from typing import Literal

from ninja import Schema
from pydantic import Field

from modelyard.core.schemas import Input, Listing, Name


class NoticeListing(Listing):
    unread: bool = Field(False, description="Only those that are not yet read.")


class NoticeOut(Schema):
    id: str
    kind: Literal["failure", "preemption", "budget", "drift", "rollback", "hang", "notebook"]
    title: str
    text: str
    link: str = Field(description="The path of the page that it is about.")
    created_at: datetime
    read_at: datetime | None


class UnreadOut(Schema):
    unread: int


class NoticePage(UnreadOut):
    items: list[NoticeOut]
    count: int


class ReadIn(Input):
    ids: list[Name] | None = Field(None, max_length=200, description="All of them, if left out.")
