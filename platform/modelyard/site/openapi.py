"""Prints the API's description, from which the front end's types are generated."""

import json

from modelyard.site.environment import setup_django

if __name__ == "__main__":
    setup_django()
    from modelyard.site.api import api

    print(json.dumps(api.get_openapi_schema(path_prefix="/api/v1/"), indent=1))
