from ninja import Router

from modelyard.cluster.api import nodes, queue, quotas, workloads

router = Router(tags=["cluster"])
for subject in (workloads, queue, nodes, quotas):
    router.add_router("", subject.router)
