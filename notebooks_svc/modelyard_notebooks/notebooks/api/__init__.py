from ninja import Router

from modelyard_notebooks.notebooks.api import git, notebooks, openings, policy

router = Router(tags=["notebooks"])
router.add_router("", notebooks.router)
router.add_router("", policy.router)
router.add_router("", git.router)
router.add_router("", openings.router)
