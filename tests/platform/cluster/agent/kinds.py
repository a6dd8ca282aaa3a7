"""Kinds of workload whose name is the path of the program, which may therefore be long."""

import shutil
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path

from modelyard.cluster.kinds import Errand
from modelyard.cluster.log import writing
from modelyard.cluster.preparation import Equipment
from modelyard.core.errors import Invalid
from tests.platform.cluster.kinds import Script
from tests.support.logs import whole_log
from tests.support.waiting import eventually


class BuiltIn(Script):
    def stage(self, workload, inputs):
        shutil.copy(workload.name, inputs / "program.py")


class UsersCode(BuiltIn):
    users_code = True


class Service(BuiltIn):
    serves = True


class Collector(BuiltIn):
    """Reads all that it is offered, as a careless kind would."""

    def collect(self, workload, outputs):
        raise Invalid(" ".join(f"{path.name}={path.read_text()}" for path in sorted(outputs.iterdir())) or "nothing")


class Salvager(BuiltIn):
    collects_failures = True

    def collect(self, workload, outputs):
        text = (outputs / "half").read_text()
        return lambda: writing.note(workload.pk, f"kept {text}")


class Chore(Errand):
    def perform(self, attempt, scratch):
        if "refuse" in Path(attempt.workload.name).read_text():
            raise Invalid(f"Its empty folder holds {len(list(scratch.iterdir()))} files.")


SECRET = "sk-4f9a-correct-horse"


class Confidant(BuiltIn):
    """Gives its process a secret. If the program has a line "# then", what comes before that is a step."""

    @contextmanager
    def equip(self, workload, preparer):
        equipment = Equipment(variables={"KEY": SECRET}, secrets=(SECRET,))
        first, then, _ = Path(workload.name).read_text().partition("# then")
        if then:
            with preparer.step(self.module, lambda inputs: (inputs / "program.py").write_text(first), equipment):
                preparer.say(f"Prepared with {SECRET}.")
        yield equipment


class Dawdler(BuiltIn):
    @contextmanager
    def equip(self, workload, preparer):
        with preparer.step(self.module, lambda inputs: self.stage(workload, inputs), Equipment(), timedelta(seconds=1)):
            yield Equipment()


class Straggler(BuiltIn):
    """Its second worker cannot be prepared, which it finds once the first has begun to wait for it."""

    def equip(self, workload, preparer):
        if preparer.attempt.rank:
            eventually(lambda: list(preparer.workspace.folder.parent.glob("*-crew")))
            raise Invalid("Its data is missing.")
        return nullcontext(Equipment())


class Latecomer(BuiltIn):
    """Its second worker is ready only once the log says that the gang is waiting for that worker's node."""

    def equip(self, workload, preparer):
        if preparer.attempt.rank:
            said = f'Waiting for the node "{preparer.attempt.node.name}"'
            eventually(lambda: said in whole_log(workload))
        return nullcontext(Equipment())


KILLS = []


class Session(BuiltIn):
    """Outlives its descendants. Its network is off while a file lies beside its program."""

    users_code = personal = True

    def equip(self, workload, preparer):
        switch = Path(workload.name).with_suffix(".off")
        return nullcontext(
            Equipment(on_memory_kill=KILLS.append, offline=lambda: "It is switched off." if switch.exists() else "")
        )
