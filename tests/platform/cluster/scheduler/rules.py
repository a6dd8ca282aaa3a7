"""What must hold at every moment, worked out without the scheduler's own arithmetic."""

from collections import Counter, defaultdict


def check_nothing_is_overcommitted(nodes, teams, holdings):
    nodes = {node.id: node for node in nodes}
    use, cards = Counter(), defaultdict(list)
    for holding in holdings:
        ask, size = holding.work.ask, holding.work.ask.size
        models = {nodes[node].gpus[index] for node, indices in holding.seats for index in indices}
        assert len(models) == bool(size.gpus) and size.gpu_model in ("", *models)
        assert len(holding.seats) == size.workers, "A gang has started in part."
        for node, indices in holding.seats:
            assert len(set(indices)) == size.gpus
            for whose in (node, ask.team, (ask.team, ask.user)):
                use[whose, "cpus"] += size.millicpus
                use[whose, "memory"] += size.memory_mb
                use[whose, "quarters"] += size.gpus * size.gpu_quarters
            for index in indices:
                cards[node, index].append(ask)

    for node in nodes.values():
        assert use[node.id, "cpus"] <= node.millicpus, "A node's CPUs are overcommitted."
        assert use[node.id, "memory"] <= node.memory_mb, "A node's memory is overcommitted."
    held, firm = Counter(), Counter()
    for (node, index), asks in cards.items():
        assert sum(ask.size.gpu_quarters for ask in asks) <= 4, "A GPU is overcommitted."
        assert len({ask.team for ask in asks}) == 1, "Two teams share a GPU."
        team = asks[0].team
        held[team, nodes[node].gpus[index]] += 1
        firm[team, nodes[node].gpus[index]] += not all(ask.preemptible for ask in asks)
    for team, model in held:
        guaranteed, borrow = quota(nodes.values(), teams, team, model)
        assert firm[team, model] <= guaranteed, "Firm work has passed its guarantee."
        assert borrow is None or held[team, model] <= guaranteed + borrow, "A limit on borrowing is passed."
    for team, user in {(holding.work.ask.team, holding.work.ask.user) for holding in holdings}:
        limits = teams[team].limits
        for amount, limit in (
            (use[team, "cpus"], limits.millicpus),
            (use[team, "memory"], limits.memory_mb),
            (use[(team, user), "cpus"], limits.user_millicpus),
            (use[(team, user), "memory"], limits.user_memory_mb),
            (use[(team, user), "quarters"], limits.user_gpu_quarters),
        ):
            assert limit is None or amount <= limit, "A limit is passed."
    return held


def quota(nodes, teams, team, model):
    if model in teams[team].quotas:
        return teams[team].quotas[model].guaranteed, teams[team].quotas[model].borrow
    promised = sum(other.quotas[model].guaranteed for other in teams.values() if model in other.quotas)
    return (sum(node.gpus.count(model) for node in nodes) - promised if teams[team].is_default else 0), None
