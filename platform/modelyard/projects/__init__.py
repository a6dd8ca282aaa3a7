"""Projects: every stored object belongs to one, and only its members reach it."""
