from ninja import Router

from modelyard.accounts.api import passwords, session, tokens, users

router = Router(tags=["accounts"])
for part in (session, passwords, tokens, users):
    router.add_router("", part.router, tags=["accounts"])
