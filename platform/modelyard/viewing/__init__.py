"""A user's file as pieces that a page of the platform can show without running anything. Free of Django."""

from modelyard.viewing.files import view
from modelyard.viewing.schemas import FileView

__all__ = ["FileView", "view"]
