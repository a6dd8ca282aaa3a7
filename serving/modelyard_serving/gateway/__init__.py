"""The front door for predictions. Free of Django, so it answers while the web app is down."""
