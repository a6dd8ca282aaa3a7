"""A function run on parts gives what it gives on wholes, and gathers only what it must. `vmap` plays the members."""

import collections

import numpy as np
import pytest

import keel
from keel import lax, nn, optim
from keel import numpy as knp
from keel._core.program import prune
from keel.train._partitioning import Held, Partitioner
from keel.train._splits import Split
from keel.train._strategy import AXIS, Job, Learnt

MEMBERS = 3
_rng = np.random.default_rng(0)
TABLE = _rng.normal(size=(11, 4)).astype("float32")
ROWS = Split(0, 11, MEMBERS, cyclic=True)
IDS = np.array([[0, 10, 10, 4, -1], [3, 3, 3, 3, 3], [11, 7, 0, -20, 99]], "int32")
COLLECTIVES = {"psum", "pmax", "pmin", "all_gather", "psum_scatter", "all_to_all"}


@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize(("axis", "members"), [(0, 3), (1, 2), (1, 3), (1, 7)])
def test_the_host_and_the_device_deal_alike(axis, members, cyclic):
    split = Split(axis, TABLE.shape[axis], members, cyclic)
    parts = [split.part(TABLE, index) for index in range(members)]
    np.testing.assert_array_equal(split.dealt(knp.asarray(TABLE)), parts)
    np.testing.assert_array_equal(split.joined(parts), TABLE)
    np.testing.assert_array_equal(split.collected(knp.asarray(np.stack(parts))), TABLE)


def decoder(table, ids):
    def step(last, given):
        row = table[(last + given) % 11]
        return row.argmax(), row

    return lax.scan(step, ids[0], ids)[1]


IN_PARTS = {
    "clamped": lambda table, ids: table[ids],
    "filled": lambda table, ids: table.at[ids].get(mode="fill", fill_value=0),
    "no ids": lambda table, ids: table[ids[:0]].sum() + table[ids],
    "twice": lambda table, ids: table[ids] * table[ids[::-1] // 2],
    "normalised": lambda table, ids: (table / knp.linalg.norm(table, axis=1, keepdims=True))[ids],
    "centred": lambda table, ids: (table - table.mean(0))[ids],
    "penalised": lambda table, ids: table[ids] + (table**2).sum() + (table - 9).max() + (table + 9).min(),
    "mapped": lambda table, ids: keel.vmap(lambda id: table[id])(ids),
    "jit and checkpoint": lambda table, ids: keel.checkpoint(keel.jit(lambda t: knp.sin(t[ids])))(table),
    "scan": decoder,
}
GATHERED = {
    "tied": lambda table, ids: table[ids] @ table.T,
    "sliced": lambda table, ids: table[2:7] + table[ids],
    "scaled by the batch": lambda table, ids: (table * ids[0])[ids],
    "under a condition on the batch": lambda table, ids: lax.cond(ids[0] > 1, lambda: table[ids], lambda: table[:5]),
}


@pytest.mark.parametrize("name", IN_PARTS | GATHERED)
def test_a_split_table_gives_the_values_and_gradients_of_a_whole_one(name):
    use, trial = (IN_PARTS | GATHERED)[name], Partitioner(in_model=True)

    def score(table, ids):
        return knp.cos(use(table, ids)).sum()

    def member(part, ids):
        (result,), _ = trial.call(lambda table: score(table, ids), (Held(part, ROWS, sources=frozenset([0])),))
        return trial.form(result, None)

    def both(table, ids):
        values, parts = keel.vmap(keel.value_and_grad(member), axis_name=AXIS)(ROWS.dealt(table), ids)
        expected, gradients = keel.vmap(keel.value_and_grad(score), (None, 0))(table, ids)
        return (values, ROWS.collected(parts)), (expected, gradients.sum(0))

    for found, expected in zip(*both(TABLE, IDS), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4, equal_nan=False)
    assert bool(trial.gathered) == (name in GATHERED)


def program_of_a_step(model, optimizer, objective):
    """What one member of a parameter server runs."""
    state = optimizer.init(model)
    plan = keel.train.ParameterServer(table_bytes=1)._plan(Job(model, state, MEMBERS, objective))

    def own(whole, cuts):
        leaves, tree = keel.tree.flatten(whole)
        return tree.unflatten(cut.part(np.asarray(x), 0) if cut else x for x, cut in zip(leaves, cuts, strict=True))

    def learn(gradients, weights, state, riders):
        updates, state = optimizer.update(gradients, state, weights)
        return Learnt(optim.apply_updates(weights, updates), state, riders)

    def step(weights, state):
        gradients = keel.grad(lambda weights: plan.call(objective, weights))(weights)
        return plan.update(learn, gradients, weights, state, (), plan.residuals({}, 0))

    traced = keel.make_jaxpr(step, axis_env=[(AXIS, MEMBERS)])
    return prune(traced(own(model, plan.model_cuts), own(state, plan.optimizer_cuts)))


GUARDED = optim.apply_if_finite(optim.chain(optim.clip_by_global_norm(1), optim.adamw(0.1)), 3)


def test_the_norms_of_many_layers_cost_one_exchange_and_nothing_is_gathered_twice():
    model = nn.Sequential([nn.Dense(4, 4, key=keel.random.key(n)) for n in range(6)])
    program = program_of_a_step(model, GUARDED, lambda model: model(TABLE).sum())
    counts = collections.Counter(e.primitive.name for e in program.equations if e.primitive.name in COLLECTIVES)
    assert counts == {"psum_scatter": 1, "psum": 1, "pmin": 1, "all_gather": 1}


@pytest.mark.parametrize("optimizer", [optim.MultiSteps(GUARDED, 2), optim.chain(optim.set_to_zero(), optim.adam(1))])
def test_no_value_in_a_step_is_larger_than_a_part_of_the_table(optimizer):
    model = nn.Embedding(1000, 4, key=keel.random.key(0))
    program = program_of_a_step(model, optimizer, lambda model: model(IDS % 9).sum() + model.weight.std())
    assert max(result.type.size for equation in program.equations for result in equation.results) == 334 * 4
