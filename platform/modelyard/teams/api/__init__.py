from ninja import Router

from modelyard.teams.api import audit, groups, invitations, teams

router = Router()
for part in (teams, invitations, groups):
    router.add_router("", part.router, tags=["teams"])
router.add_router("", audit.router, tags=["audit"])
