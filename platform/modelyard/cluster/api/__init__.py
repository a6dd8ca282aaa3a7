from ninja import Router

from modelyard.cluster.api import logs, nodes, queue, quotas, workloads

router = Router(tags=["cluster"])
for subject in (workloads, logs, queue, nodes, quotas):
    router.add_router("", subject.router)
