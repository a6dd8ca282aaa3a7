"""Seeded random clusters, teams and requests."""

from datetime import timedelta

from modelyard.cluster.scheduler.views import NEVER, Ask, Limits, NodeView, Quota, Size, TeamView, Work


def random_nodes(random):
    def gpus():
        count = random.choice([0, 2, 4, 4, 8])
        return sorted(random.choices("AB", k=count)) if random.random() < 0.2 else [random.choice("AAAB")] * count

    return [
        NodeView(f"n{n}", f"n{n}", random.choice([8, 16, 32]) * 1000, random.choice([32, 64]) * 1024, gpus(), NEVER)
        for n in range(random.randint(1, 4))
    ]


def random_teams(random, nodes):
    left = {model: sum(node.gpus.count(model) for node in nodes) for model in "AB"}
    teams = {"default": TeamView("default", "default", is_default=True)}
    for name in ("a", "b", "c"):
        quotas = {}
        for model in (model for model in "AB" if any(model in node.gpus for node in nodes) and random.random() < 0.8):
            quotas[model] = Quota(random.randint(0, (2 * left[model] + 2) // 3), random.choice([None, None, 0, 2]))
            left[model] -= quotas[model].guaranteed
        limits = [amount if random.random() < 0.2 else None for amount in (16_000, 48 * 1024, 16, 12_000, 32 * 1024)]
        teams[name] = TeamView(name, name, False, quotas, Limits(*limits, priority_ceiling=random.choice([0, 5])))
    return teams


def random_work(random, id, teams):
    gpus, quarters = random.choice([(0, 4), (1, 1), (1, 2), (1, 4), (1, 4), (1, 4), (2, 4), (2, 4), (4, 4), (8, 4)])
    size = Size(
        millicpus=random.choice([500, 1000, 2000, 6000]),
        memory_mb=random.choice([0, 4, 4, 24]) * 1024,
        gpus=gpus,
        gpu_quarters=quarters,
        gpu_model=random.choice(["", "", "A", "B"]) if gpus else "",
        workers=random.choice([1, 1, 1, 2, 3]) if quarters == 4 else 1,
    )
    ask = Ask(random.choice(list(teams)), random.choice("uv"), size, preemptible=random.random() < 0.65)
    return Work(id, ask, random.choice([-1, 0, 0, 0, 3]), random.choice([None, timedelta(hours=4)]))
