"""An endpoint of a real site against MLServer, under wrk on loopback."""
