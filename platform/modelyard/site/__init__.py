"""The site that joins the apps: settings, URLs, the servers and the `modelyard` command."""
