from ninja import Router

from modelyard_training.tracking.api import writing

router = Router()
router.add_router("", writing.router)
