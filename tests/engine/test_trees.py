import collections
import dataclasses
import functools
import operator

import jax
import jax.flatten_util
import numpy as np
import pytest

import keel
import keel.flatten_util
from keel._core.paths import leaf_paths
from tests.engine.checks import assert_same

Point = collections.namedtuple("Point", "x y")


def pair(a, b):
    return a, b


def tree_of_every_kind(util):
    """Fresh classes, registered with one library in each way that there is."""

    @util.register_pytree_node_class
    class Plain(list):
        def tree_flatten(self):
            return list(self), "static"

        @classmethod
        def tree_unflatten(cls, _, children):
            return cls(children)

    @util.register_pytree_with_keys_class
    class Labelled(list):
        tree_unflatten = classmethod(lambda cls, _, children: cls(children))

        def tree_flatten_with_keys(self):
            return [(util.GetAttrKey("first"), self[0]), ("!", self[1])], None

    @util.register_static
    class Label(str):
        pass

    @functools.partial(util.register_dataclass, data_fields=["b", "a"], meta_fields=["c"], drop_fields=["d"])
    @dataclasses.dataclass
    class Record:
        a: int
        b: int
        c: int
        d: int = 0

    dicts = collections.OrderedDict(z=1, y=None), collections.defaultdict(int, b=2, a=3), {5: 4, 2: ()}
    custom = [Plain([5, 6]), Labelled([7, [8]]), Label("x"), Record(9, 10, 11, 12), util.Partial(max, 13, key=14)]
    return {"dicts": dicts, "custom": custom, "point": Point(15, [16])}


def test_paths_are_those_of_jax():
    def described(m):
        util, tree = m.tree_util, tree_of_every_kind(m.tree_util)
        found, structure = m.tree.flatten_with_path(tree)
        assert structure == m.tree.structure(tree)
        return [
            [(repr(path), util.keystr(path), util.keystr(path, simple=True, separator="/"), x) for path, x in found],
            m.tree.leaves(m.tree.map_with_path(lambda path, x, y: f"{util.keystr(path)}{x}{y}", tree, tree)),
            repr(m.tree.leaves_with_path([[1, [2]], 3], lambda path, _: len(path) == 2, is_leaf_takes_path=True)),
            repr(m.tree.leaves_with_path([None, 3], lambda node: node is None)),
            m.tree.unflatten(structure, range(structure.num_leaves))["custom"][3].d,
        ]

    assert described(keel) == described(jax)


def test_structures_answer_as_those_of_jax():
    def described(m):
        util, structure = m.tree_util, m.tree.structure(tree_of_every_kind(m.tree_util))
        parts = [structure, *structure.children()[0].children(), *map(m.tree.structure, (None, 1, [], [None]))]
        small, inner = m.tree.structure({"a": [1, None], "b": 2}), m.tree.structure((1, 2))
        return [
            [(x.num_nodes, x.num_leaves, util.treedef_is_leaf(x), len(util.treedef_children(x))) for x in parts],
            [small.compose(inner).unflatten(range(4)), util.treedef_tuple([small, inner]).unflatten(range(4))],
            [inner.node_data(), inner.children()[0].node_data()],
            [util.all_leaves(x) for x in ([1, "a"], [None], [1, []], [])],
            util.all_leaves([[1]], lambda node: node == [1]),
            [util.is_tree_node(cls) for cls in (Point, list, int, type(None))],
            [list(util.flatten_one_level({"b": [1], "a": 2})[0]), repr(*util.flatten_one_level_with_keys([[1]])[0])],
        ]

    assert described(keel) == described(jax)


def test_operations_on_whole_trees_are_those_of_jax():
    def results(tree):
        rows, outer = [{"a": 1, "b": (2, 3)}, {"a": 4, "b": (5, 6)}], tree.structure([0, 0])
        return [
            [tree.reduce(pair, rows), tree.reduce(pair, rows, None), tree.reduce(pair, [], 7)],
            tree.reduce(pair, rows, is_leaf=lambda node: isinstance(node, tuple)),
            [tree.reduce_associative(pair, list(range(size)), identity="none") for size in range(8)],
            [tree.all(rows), tree.all([1, [0]]), tree.all(None), tree.all([[]], is_leaf=lambda node: node == [])],
            [tree.transpose(outer, None, rows), tree.transpose(outer, tree.structure(rows[0]), rows)],
            tree.broadcast([7, {"a": 8, "b": 9}], rows),
            tree.broadcast([1, None], [(1, None), (3, 4)], is_leaf=lambda node: node is None),
        ]

    assert results(keel.tree) == results(jax.tree)


class Affine(keel.nn.Module):
    name: str = keel.nn.field(static=True)
    weight: float
    bias: float


def test_a_module_gives_paths_by_attribute():
    assert leaf_paths({"w": [Affine("a", 1.0, 1.0)]}) == ["['w'][0].weight", "['w'][0].bias"]
    assert leaf_paths(1.0) == [""]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"w": [0, Affine("a", 1, (2,))]}, r"at \['w'\]\[1\].bias: expected \[\*\], but got \(\*,\)"),
        ({"w": [0, Affine("b", 1, [2])]}, r"at \['w'\]\[1\]: expected Affine\[\('a',\)\].*got Affine\[\('b',\)\]"),
        ({"w": [0]}, r"at \['w'\]: "),
        ({"v": 0}, r"differ: expected \{'w': .*but got \{'v': \*\}"),
    ],
)
def test_the_error_names_the_path_at_which_trees_differ(other, message):
    with pytest.raises(ValueError, match=message):
        keel.tree.map(pair, {"w": [0, Affine("a", 1, [2])]}, other)


def test_register_dataclass_is_a_decorator_with_arguments():
    @keel.tree_util.register_dataclass(drop_fields=["cache"])
    @dataclasses.dataclass
    class Power:
        base: float
        exponent: int = keel.tree.static(default=2)
        cache: str = "empty"
        derived: int = dataclasses.field(init=False, default=1)

    assert keel.jit(keel.grad(lambda p: p.base**p.exponent))(Power(2.0, 3, "full")) == Power(12, 3)


def test_a_partial_function_passes_through_transformations():
    Partial, traces = keel.tree_util.Partial, []
    call = keel.jit(lambda function, x: traces.append(1) or function(x))
    assert [call(Partial(operator.mul, factor), 2.0) for factor in (3.0, 4.0)] == [6, 8]
    assert len(traces) == 1
    assert keel.grad(call)(Partial(operator.mul, 3.0), 2.0).args == (2,)
    nested = Partial(functools.partial(lambda text, x, y: len(text) * x + y, "abc"), 2)
    assert (keel.tree.leaves(nested), call(nested, 1)) == ([2], 7)


@pytest.mark.parametrize(
    "tree",
    [
        {"b": np.ones((2, 3), "float32"), "a": (2.5, None, np.zeros((0, 2), "float32"))},
        [np.int8(3), np.arange(2, dtype="float16"), True],
        [np.ones(2, "float16"), 0.1],
        [],
    ],
    ids=["floats", "mixed", "weak", "empty"],
)
def test_ravel_pytree_is_that_of_jax(tree):
    def there_and_back(m):
        vector, unravel = m.flatten_util.ravel_pytree(tree)
        return vector, unravel(vector * 2)

    assert_same(there_and_back(keel), there_and_back(jax), 0)


def test_unravel_can_be_a_static_argument_and_differentiated():
    (vector, unravel), (_, again) = (keel.flatten_util.ravel_pytree({"a": np.ones(2), "b": x}) for x in (3.0, 4.0))
    assert (unravel, hash(unravel)) == (again, hash(again))
    slope = keel.jit(keel.grad(lambda x, f: f(x)["a"].sum() * f(x)["b"]), static_argnums=1)
    assert slope(vector, unravel).tolist() == [3, 3, 2]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: keel.tree.reduce(pair, []), TypeError, "without an initializer"),
        (lambda: keel.tree.reduce_associative(pair, []), TypeError, "without an identity"),
        (lambda: keel.tree.transpose(keel.tree.structure([0, 0]), None, [(1, 2), (3,)]), TypeError, "must have the"),
        (lambda: keel.tree.transpose(keel.tree.structure([]), None, []), ValueError, "inner_treedef"),
        (lambda: keel.tree.broadcast([1, None], [2, 3]), ValueError, r"differ at \[1\]"),
        (lambda: keel.tree_util.flatten_one_level(1), ValueError, "is a leaf"),
        (lambda: keel.tree_util.register_dataclass(Point), TypeError, "no dataclass"),
        (lambda: keel.flatten_util.ravel_pytree([1.0, 2.0])[1](np.ones(3)), ValueError, r"shape \(2,\)"),
        (lambda: keel.flatten_util.ravel_pytree([1, 2.0])[1](np.ones(2, "int32")), TypeError, "ravelled to float32"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
