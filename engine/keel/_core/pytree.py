"""Nested containers of arrays, taken apart and put back together."""

from __future__ import annotations

import dataclasses
import functools
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar, overload

from keel._core.array import HostArray
from keel._core.steps import DictKey, FlattenedIndexKey, GetAttrKey, KeyEntry, SequenceKey, keystr

T = TypeVar("T", bound=type)
Names: TypeAlias = Sequence[str]
IsLeaf: TypeAlias = Callable[[Any], bool] | None
Flatten: TypeAlias = Callable[[Any], tuple[Iterable[Any], Any]]
"""node → (children, static data)."""
FlattenWithKeys: TypeAlias = Callable[[Any], tuple[Iterable[tuple[KeyEntry, Any]], Any]]
"""node → (a pair of label and child for each child, static data)."""
Unflatten: TypeAlias = Callable[[Any, Any], Any]
"""(static data, children) → node."""

# None for a leaf, or (class, static data, children). Plain tuples, because jit hashes one on every call.
Structure: TypeAlias = "tuple[type, Any, tuple[Structure, ...]] | None"


class _Kind(NamedTuple):
    flatten: Flatten
    unflatten: Unflatten
    with_keys: FlattenWithKeys | None = None


def _flatten_dict(node: dict[Any, Any]) -> tuple[list[Any], tuple[Any, ...]]:
    try:
        keys = tuple(sorted(node))
    except TypeError as error:
        raise ValueError(f"A dict in a pytree needs keys that can be sorted, such as all strings: {error}.") from None
    return [node[key] for key in keys], keys


_KINDS: dict[type, _Kind] = {
    type(None): _Kind(lambda node: ((), None), lambda _, children: None),
    tuple: _Kind(lambda node: (node, None), lambda _, children: tuple(children)),
    list: _Kind(lambda node: (node, None), lambda _, children: list(children)),
    dict: _Kind(_flatten_dict, lambda keys, children: dict(zip(keys, children, strict=True))),
    OrderedDict: _Kind(
        lambda node: (node.values(), tuple(node)), lambda keys, children: OrderedDict(zip(keys, children, strict=True))
    ),
    defaultdict: _Kind(
        lambda node: (_flatten_dict(node)[0], (node.default_factory, tuple(sorted(node)))),
        lambda static, children: defaultdict(static[0], zip(static[1], children, strict=True)),
    ),
}
_NAMED_TUPLE = _Kind(lambda node: (node, type(node)), lambda cls, children: cls(*children))


ATTRIBUTES: dict[type, tuple[Names, Names]] = {}
"""Registered classes whose nodes are just these attributes: the children, then the items of a tuple of static data.

A node with no other attribute can be read and made through its `__dict__`, without a call of the class's functions.
"""


def kind_of_class(cls: type) -> _Kind:
    """For the class of a node in a structure."""
    return _KINDS.get(cls, _NAMED_TUPLE)


def is_named_tuple(cls: type) -> bool:
    """For the class of a node in a structure. A registered class is taken apart in its own way."""
    return cls not in _KINDS


def _kind_of(node: Any) -> _Kind | None:
    kind = _KINDS.get(type(node))
    if kind is None and isinstance(node, tuple) and hasattr(node, "_fields"):
        return _NAMED_TUPLE
    return kind


def is_tree_node(typ: type) -> bool:
    """Whether instances of this class are containers, not leaves."""
    return typ in _KINDS or (issubclass(typ, tuple) and hasattr(typ, "_fields"))


def _labels(node: Any, children: list[Any], static: Any) -> Iterable[KeyEntry]:
    cls = type(node)
    if cls in (tuple, list):
        return map(SequenceKey, range(len(children)))
    if cls in (dict, OrderedDict, defaultdict):
        return map(DictKey, static[1] if cls is defaultdict else static)
    if cls not in _KINDS:
        return map(GetAttrKey, node._fields)
    if dataclasses.is_dataclass(cls):
        # A dataclass whose children are just its fields, as those of a `Module` are, needs no labels of its own.
        names = dataclass_fields(cls)[0]
        if [id(getattr(node, name, node)) for name in names] == list(map(id, children)):
            return map(GetAttrKey, names)
    return map(FlattenedIndexKey, range(len(children)))


def labelled_children(node: Any) -> tuple[list[tuple[KeyEntry, Any]], Any]:
    """Each child of a node with the step that leads to it, and the node's static data."""
    kind = _kind_of(node)
    if kind is None:
        raise ValueError(
            f"A {type(node).__name__} is a leaf, so it has no children. Register its class to give it some."
        )
    found, static = (kind.with_keys or kind.flatten)(node)
    children = list(found)
    return children if kind.with_keys else list(zip(_labels(node, children, static), children, strict=True)), static


def take_apart(node: Any, leaves: list[Any], is_leaf: IsLeaf = None) -> Structure:
    """Append the leaves of `node` to `leaves`, and return its structure."""
    kind = _KINDS.get(type(node)) or _kind_of(node)
    if kind is None or (is_leaf is not None and is_leaf(node)):
        leaves.append(node)
        return None
    children, static = kind.flatten(node)
    parts: list[Structure] = []
    for child in children:
        # Most children are arrays, and this loop is most of the cost of taking a tree apart.
        if type(child) is HostArray:
            leaves.append(child)
            parts.append(None)
        else:
            parts.append(take_apart(child, leaves, is_leaf))
    return type(node), static, tuple(parts)


def put_together(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    cls, static, children = structure
    built = []
    for child in children:
        built.append(next(leaves) if child is None else put_together(child, leaves))
    return _KINDS.get(cls, _NAMED_TUPLE).unflatten(static, tuple(built))


def _describe(structure: Structure) -> str:
    if structure is None:
        return "*"
    cls, static, children = structure
    parts = list(map(_describe, children))
    if cls is type(None):
        return "None"
    if cls is dict:
        return "{" + ", ".join(f"{key!r}: {part}" for key, part in zip(static, parts, strict=True)) + "}"
    if cls is list:
        return f"[{', '.join(parts)}]"
    if cls is tuple:
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    return f"{cls.__name__}{'' if static in (None, (), cls) else [static]}({', '.join(parts)})"


def _count(structure: Structure, *, nodes: bool = False) -> int:
    """The number of leaves, or of leaves and `nodes`."""
    return 1 if structure is None else nodes + sum(_count(child, nodes=nodes) for child in structure[2])


def _graft(outer: Structure, inner: Structure) -> Structure:
    return inner if outer is None else (outer[0], outer[1], tuple(_graft(child, inner) for child in outer[2]))


@dataclasses.dataclass(frozen=True, slots=True, repr=False, eq=False)
class PyTreeDef:
    """The shape of a pytree without its leaves."""

    structure: Structure
    num_leaves: int

    @property
    def num_nodes(self) -> int:
        """The number of containers and leaves together."""
        return _count(self.structure, nodes=True)

    def children(self) -> list[PyTreeDef]:
        return [PyTreeDef(child, _count(child)) for child in self.structure[2]] if self.structure else []

    def node_data(self) -> tuple[type, Any] | None:
        """The class and the static data of the root, unless that is a leaf."""
        return self.structure[:2] if self.structure else None

    def compose(self, inner: PyTreeDef, /) -> PyTreeDef:
        """This structure, with `inner` in place of each leaf."""
        return PyTreeDef(_graft(self.structure, inner.structure), self.num_leaves * inner.num_leaves)

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        values = list(leaves)
        if len(values) != self.num_leaves:
            raise ValueError(f"{self} has {self.num_leaves} leaves, but got {len(values)}.")
        return put_together(self.structure, iter(values))

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """The parts of `tree` that stand where this structure has its leaves."""
        parts: list[Any] = []
        # The nodes above the current one, each with the position of the child taken. Only an error needs labels.
        trail: list[tuple[Any, int]] = []

        def visit(structure: Structure, node: Any) -> None:
            if structure is None:
                parts.append(node)
                return
            cls, static, expected = structure
            kind = _kind_of(node)
            found, found_static = kind.flatten(node) if kind else ((), None)
            children = list(found)
            if type(node) is not cls or found_static != static or len(children) != len(expected):
                path = keystr(labelled_children(above)[0][position][0] for above, position in trail)
                raise ValueError(
                    f"The pytrees differ{path and f' at {path}'}: expected {_describe(structure)}, "
                    f"but got {_describe(take_apart(node, []))}."
                )
            for position, child in enumerate(children):
                trail.append((node, position))
                visit(expected[position], child)
                trail.pop()

        visit(self.structure, tree)
        return parts

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, PyTreeDef) and self.structure == other.structure
        except ValueError as error:
            raise ValueError(
                f"The static data of {self} cannot be compared. Make an array a child of its node, not static data."
            ) from error

    def __hash__(self) -> int:
        # Static data is left out, because it may be a dict or a list.
        return hash((self.num_leaves, self.structure and self.structure[0]))

    def __repr__(self) -> str:
        return f"PyTreeDef({_describe(self.structure)})"


def tree_flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], PyTreeDef]:
    """The leaves, depth first and with a dict's keys sorted, and the structure that holds them."""
    leaves: list[Any] = []
    structure = take_apart(tree, leaves, is_leaf)
    return leaves, PyTreeDef(structure, len(leaves))


def tree_unflatten(treedef: PyTreeDef, leaves: Iterable[Any]) -> Any:
    return treedef.unflatten(leaves)


def tree_leaves(tree: Any, is_leaf: IsLeaf = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_structure(tree: Any, is_leaf: IsLeaf = None) -> PyTreeDef:
    return tree_flatten(tree, is_leaf)[1]


def tree_map(f: Callable[..., Any], tree: Any, *rest: Any, is_leaf: IsLeaf = None) -> Any:
    """A tree like `tree` that holds `f` of each leaf and of the matching parts of `rest`."""
    leaves, treedef = tree_flatten(tree, is_leaf)
    others = [treedef.flatten_up_to(other) for other in rest]
    return treedef.unflatten([f(*parts) for parts in zip(leaves, *others, strict=True)])


def broadcast_prefix(prefix: Any, tree: Any) -> list[Any]:
    """For each leaf of `tree`, the leaf of `prefix` that stands above it. None is a leaf of `prefix`."""
    values, treedef = tree_flatten(prefix, lambda node: node is None)
    parts = treedef.flatten_up_to(tree)
    return [value for value, part in zip(values, parts, strict=True) for _ in tree_leaves(part)]


def register_pytree_node(
    nodetype: type,
    flatten_func: Flatten,
    unflatten_func: Unflatten,
    flatten_with_keys_func: FlattenWithKeys | None = None,
) -> None:
    """Make a class a container. `flatten_func` gives (children, static data); `unflatten_func` undoes it."""
    if nodetype in _KINDS:
        raise ValueError(f"{nodetype.__name__} is already registered as a pytree node.")
    _KINDS[nodetype] = _Kind(flatten_func, unflatten_func, flatten_with_keys_func)


def register_pytree_node_class(cls: T) -> T:
    """Register a class that has the method `tree_flatten` and the class method `tree_unflatten`."""
    methods: Any = cls
    register_pytree_node(cls, methods.tree_flatten, methods.tree_unflatten)
    return cls


def dataclass_fields(cls: type) -> tuple[list[str], list[str]]:
    """The names of the fields that are children, and of those whose metadata says `static`."""
    fields = dataclasses.fields(cls)
    static = [field.name for field in fields if field.metadata.get("static")]
    return [field.name for field in fields if field.name not in static], static


@overload
def register_dataclass(
    nodetype: T, data_fields: Names | None = None, meta_fields: Names | None = None, drop_fields: Names = ()
) -> T: ...
@overload
def register_dataclass(
    *, data_fields: Names | None = None, meta_fields: Names | None = None, drop_fields: Names = ()
) -> Callable[[T], T]: ...
def register_dataclass(
    nodetype: type | None = None,
    data_fields: Names | None = None,
    meta_fields: Names | None = None,
    drop_fields: Names = (),
) -> Any:
    """Register a dataclass. Without the two lists, `field(metadata={"static": True})` marks the static fields.

    `drop_fields` are not kept: a rebuilt instance has their defaults. Without `nodetype`, this returns a decorator.
    """
    if nodetype is None:
        return functools.partial(
            register_dataclass, data_fields=data_fields, meta_fields=meta_fields, drop_fields=drop_fields
        )
    if (data_fields is None) != (meta_fields is None):
        raise TypeError("register_dataclass takes both data_fields and meta_fields, or neither.")
    data, meta = list(data_fields or ()), list(meta_fields or ())
    if dataclasses.is_dataclass(nodetype):
        wanted = {field.name for field in dataclasses.fields(nodetype) if field.init} - set(drop_fields)
        if data_fields is None:
            data, meta = ([name for name in names if name in wanted] for names in dataclass_fields(nodetype))
        # A field that is left out would be reset to its default by every transformation.
        if sorted(data + meta) != sorted(wanted):
            raise ValueError(
                f"data_fields and meta_fields must together name each parameter of {nodetype.__name__} once, "
                f"{sorted(wanted)}, but they name {data + meta}. Name those that may be lost in drop_fields."
            )
    elif data_fields is None:
        raise TypeError(f"{nodetype.__name__} is no dataclass. Put @dataclass below this, or list its fields.")

    def static_of(node: Any) -> tuple[Any, ...]:
        return tuple([getattr(node, name) for name in meta])

    register_pytree_node(
        nodetype,
        lambda node: ([getattr(node, name) for name in data], static_of(node)),
        lambda static, children: nodetype(**dict(zip(data + meta, (*children, *static), strict=True))),
        lambda node: ([(GetAttrKey(name), getattr(node, name)) for name in data], static_of(node)),
    )
    return nodetype
