"""Every function on offer is in the table of cases, so it is checked under jit, vmap and grad; or it is named here."""

import inspect
import operator
from types import ModuleType, SimpleNamespace

import keel
from tests.engine.cases import CASES
from tests.engine.cases.table import KEEL, MODULES

WITHOUT_A_CASE = {
    "asks about shapes or dtypes alone": {
        "numpy": "broadcast_shapes can_cast einsum_path finfo iinfo iscomplexobj isdtype isrealobj isscalar issubdtype "
        "iterable promote_types result_type",
        "lax": "broadcast_shapes conv_dimension_numbers padtype_to_pads",
        "random": "key_dtype key_impl",
    },
    "reads, writes or prints": {
        "numpy": "array_repr array_str from_dlpack frombuffer fromfile fromiter fromstring get_printoptions load "
        "printoptions save savez set_printoptions",
    },
    "has a shape that depends on data, and no `size`": {"numpy": "trim_zeros"},
    "draws by rejection, so not JAX's numbers; test_random_rejection.py maps, compiles and differentiates it": {
        "random": "ball beta binomial chisquare dirichlet f gamma generalized_normal loggamma multinomial poisson t",
    },
    "works on modules; tests/engine/nn checks it": {
        "nn": "apply cast combine field freeze is_frozen partition replace summary unfreeze update_state",
    },
}


def public_functions(path):
    module = operator.attrgetter(path)(keel)
    return {
        f"{path}.{name}": getattr(module, name) for name in module.__all__ if inspect.isfunction(getattr(module, name))
    }


class Watched:
    """Notes each function that is taken from a module."""

    def __init__(self, module, used):
        self._module, self._used = module, used

    def __getattr__(self, name):
        found = getattr(self._module, name)
        if inspect.isfunction(found):
            self._used.add(found)
        return Watched(found, self._used) if isinstance(found, ModuleType | SimpleNamespace) else found


def test_every_function_has_a_case():
    used = set()
    for case in CASES:
        keel.eval_shape(lambda *xs, case=case: case.function(Watched(KEEL, used), *xs), *case.sample())
    unused = {name for path in MODULES.split() for name, f in public_functions(path).items() if f not in used}
    excused = {
        f"{path}.{name}"
        for reason in WITHOUT_A_CASE.values()
        for path, names in reason.items()
        for name in names.split()
    }
    assert sorted(unused ^ excused) == []
