from ninja import Router

from modelyard.datasets.api import contents, datasets, imports, uploads

router = Router(tags=["datasets"])
for _part in (datasets, contents, uploads, imports):
    router.add_router("", _part.router)
