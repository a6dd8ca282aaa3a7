from ninja import Router

from modelyard.images.api import drafts, versions

router = Router(tags=["images"])
router.add_router("", versions.router)
router.add_router("", drafts.router)
