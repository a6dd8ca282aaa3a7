from ninja import Router

from modelyard_notebooks.notebooks.api import files, git, internal, notebooks, openings, policy, tickets

router = Router(tags=["notebooks"])
router.add_router("", notebooks.router)
router.add_router("", policy.router)
router.add_router("", git.router)
router.add_router("", openings.router)
router.add_router("", tickets.router)
router.add_router("", internal.router)
router.add_router("", files.router)
