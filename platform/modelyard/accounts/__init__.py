"""Users, and how they prove who they are: passwords, API tokens and links."""
