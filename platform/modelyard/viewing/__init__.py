"""A user's file as pieces that a page can show without running anything. `files.view` is the way in."""
