"""What the site tells its users, in the app and by email."""
