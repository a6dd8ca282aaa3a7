"""Projects' stored files, and what they count against a team's limit."""
