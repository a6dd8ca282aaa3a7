"""What the tracking routes take and give."""
