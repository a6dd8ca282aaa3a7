"""Where a site for users' journeys runs."""

from tests.support.site import Site


def site_for_users(folder, *, variables=None, gpus=0, fresh=False):
    return Site(folder, variables=variables, arguments=[f"--simulate-gpus={gpus}"], fresh=fresh)
