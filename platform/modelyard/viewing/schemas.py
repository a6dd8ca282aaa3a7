from typing import Literal

from pydantic import BaseModel, Field


class ViewPiece(BaseModel):
    kind: Literal["text", "code", "markdown", "html", "image", "output", "error", "interactive"]
    content: str = Field(
        description="Sanitised HTML for `code`, `markdown` and `html`; a data URL for `image`; otherwise plain text."
    )
    count: int | None = Field(default=None, description="A code cell's execution count.")


class FileView(BaseModel):
    kind: Literal["notebook", "document", "image", "text", "none"]
    pieces: list[ViewPiece] = []
    clipped: bool = Field(default=False, description="Some of it is left out for its length.")
    problem: str = Field(default="", description="Why it is not shown, or is shown only as text.")
