"""What the tests share: real servers, a real site, and people to use it."""
