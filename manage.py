#!/usr/bin/env python
"""`python manage.py up` is `modelyard up`. Anything else is one of Django's commands."""

import sys

from modelyard.site.command import main

if __name__ == "__main__":
    if sys.argv[1:2] != ["up"]:
        sys.argv.insert(1, "manage")
    main()
