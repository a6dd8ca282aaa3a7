"""The training loop of one process among several, or of one with several devices."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, TypeVar

from keel import lax, nn
from keel import numpy as knp
from keel._core import termination
from keel._core.pytree import tree_leaves, tree_map
from keel._parallel import hosts
from keel.data._dealing import Dealt
from keel.data._epoch import Epoch
from keel.train._batches import labelled
from keel.train._callbacks import Callback
from keel.train._lookahead import Lookahead
from keel.train._loop import DivergedError, Loop
from keel.train._resuming import RESIDUALS
from keel.train._saving import Saved
from keel.train._scoring import call
from keel.train._sharing import processes
from keel.train._sharing.crew import Crew
from keel.train._sharing.forward import resized
from keel.train._sharing.inference import Scorer
from keel.train._sharing.meeting import Ballot, Meetings, mine, process_of
from keel.train._sharing.run import SharedRun
from keel.train._sharing.step import SharedTrainer
from keel.train._strategy import Job

T = TypeVar("T")


@dataclass
class SharedLoop(Loop):
    """Its data is dealt. Every process takes each branch alike, and only the first touches the checkpoints."""

    run: SharedRun
    _: KW_ONLY
    crew: Crew

    def __post_init__(self) -> None:
        super().__post_init__()
        self._spread = self.run._spread
        self._meetings = Meetings(self._spread.whole, self._spread.totals, self._find_gradients)
        self._decided = Ballot()
        self._stop_reason: str | None = None
        self._is_alone = self._is_compared = False
        self._found_gradients: Any = None
        self._first: Any = None

    def train(self) -> None:
        run, before = self.run, self.run._ask
        run._ask = self._meetings.ask
        try:
            super().train()
        except DivergedError as error:
            if error.run is run:  # Then every process is here.
                self._spread.whole()
            raise
        finally:
            run._ask = before
        self._spread.replace(self._spread.whole())

    # Steps

    def _prepare(self, first: Dealt) -> None:
        trainer, state, crew = self.trainer, self._spread.whole(), self.crew
        key, batch = state.key, labelled(first.parts[0])
        like = resized(batch, batch.size, first.examples)

        def forward(model: Any) -> Any:
            traced = lax.stop_gradient(tree_map(lambda x: knp.zeros(x.shape, x.dtype), like))
            value = trainer.scoring.objective(call(model, traced.inputs, trainer.half, key)[0], traced)
            return value if trainer.penalty is None else value + trainer.penalty(model)

        plan = self._spread.plan = crew.strategy._plan(Job(state.model, state.optimizer, crew.size, forward))
        shared = SharedTrainer(trainer, plan, crew.local_batch)
        self._shared_step = crew.compiled(shared.step, donate_argnums=0, static_argnums=(2, 3))
        self._shared_gradients = crew.compiled(shared.gradients, static_argnums=(2, 3))
        self._shared_soundness = crew.compiled(shared.is_sound)
        if self.validation is not None:
            self._scorer = Scorer(crew, self.validation, trainer.scoring, trainer.half, plan.call)

    def _ahead(self, epoch: Epoch) -> Epoch | Lookahead:
        return self.crew.ahead(epoch)

    def _take_step(self, element: Dealt) -> None:
        batches = list(map(labelled, element.parts))
        self._note(element._replace(parts=batches), element.examples)
        pairs = zip(self._spread.for_a_step(), batches, strict=True)
        results = self._shared_step([(held, batch, element.examples, self.full_size) for held, batch in pairs])
        self._spread.advance([held for held, _ in results])
        self._loss = results[0][1]

    def _end_epoch(self, *, whole: bool) -> None:
        if not self._is_compared and self._spread.plan is not None:
            pairs = zip(tree_leaves(self._spread.local().model), self._spread.plan.model_cuts, strict=True)
            processes.check_replicas([leaf for leaf, cut in pairs if cut is None])
            self._is_compared = True
        super()._end_epoch(whole=whole)

    def _validate(self) -> dict[str, float]:
        return self._scorer([part.model for part in self._spread.parts()])

    def _model_is_sound(self) -> bool:
        if not self._spread.lacks("model"):
            return super()._model_is_sound()
        return bool(self._shared_soundness([(part.model,) for part in self._spread.parts()])[0])

    # Callbacks

    def _listeners(self) -> Sequence[Callback]:
        return [each for each in super()._listeners() if self.crew.is_first or not each.first_process_only]

    def notify(self, event: str) -> None:
        run = self.run
        if event in ("on_epoch_end", "on_end"):
            # One process may save the model here while the others are at a barrier, where they could not hand it over.
            handlers = (getattr(each, event) for each in self.callbacks)
            is_watched = any(not str(getattr(each, "__module__", "")).startswith("keel.") for each in handlers)
            self._meetings.ask(Ballot(wants_whole=is_watched))
        super().notify(event)
        checkpoint, autosave = super()._due()
        self._decided = decided = self._meetings.decide(
            Ballot(
                stops=mine(run.stop_reason != self._stop_reason),
                offers_model=mine(run._offered is not None),
                reshaped=run._reshaped and run._offered is not None,
                checkpoint_is_due=checkpoint and self.crew.is_first,
                autosave_is_due=autosave and self.crew.is_first,
                signalled=termination.is_held(),
                survived=termination.was_survived(),
            )
        )
        self._found_gradients = None
        if decided.stops:
            run.stop_reason = self._stop_reason = hosts.broadcast_json(str(run.stop_reason), process_of(decided.stops))
        run._reshaped = bool(decided.reshaped)
        if decided.offers_model and not decided.reshaped:
            state = self._spread.whole()
            model = state.model if run._offered is None else run._offered
            run._state = state._replace(model=hosts.broadcast_tree(model, process_of(decided.offers_model)))
            run._offered = None

    def _latest_gradients(self) -> Any:
        if self._batch is not None:
            self._meetings.ask(Ballot(wants_gradients=True))
        return self._found_gradients

    def _find_gradients(self) -> None:
        spread, (examples, batches) = self._spread, self._batch
        assert spread.plan is not None
        pairs = zip(spread.parts(), batches, strict=True)
        models = self._shared_gradients([(state, batch, examples, self.full_size) for state, batch in pairs])
        self._found_gradients = nn.partition(spread.joined(models, spread.plan.model_cuts))[0]

    # Checkpoints

    def _due(self) -> tuple[bool, bool]:
        return bool(self._decided.checkpoint_is_due), bool(self._decided.autosave_is_due)

    def _is_signalled(self) -> bool:
        return bool(self._decided.signalled) and not self._was_survived()

    def _was_survived(self) -> bool:
        return bool(self._decided.survived)

    def _give_way(self) -> None:
        termination.hold()  # The signal may have come to another process only.
        self._decided = self._decided._replace(survived=True)
        super()._give_way()

    def _saved(self) -> dict[str, Any]:
        return super()._saved() | {RESIDUALS: self._spread.stored_residuals()}

    def _with_files(self, work: Callable[[], T]) -> T:
        if self._is_alone:
            return work()
        self._is_alone = True
        try:
            with termination.patiently():  # A large checkpoint may take longer than the others would wait.
                return processes.led(work)
        finally:
            self._is_alone = False

    def _adopt(self, saved: Saved, directory: Path) -> None:
        self._spread.restore_residuals(saved.tree[RESIDUALS])
        super()._adopt(saved, directory)

    def _first_batch(self) -> Any:
        return self._first

    def _restore(self) -> bool:
        run = self.run
        if first := super()._first_batch() if run.epochs else None:
            self._prepare(first)
            # The identity is that of one process's call, so that any number of them can resume it.
            self._first = self.crew.whole(first) if self.autosave is not None else None
        epoch_is_open = self._with_files(super()._restore)
        self._first = None
        if hosts.broadcast_json(run.resumed_from is not None):
            self.close()
            self._follow_first()
        return epoch_is_open

    def _follow_first(self) -> None:
        """Take over all that process 0 has read from a checkpoint."""
        run, residuals = self.run, self._spread.stored_residuals()
        counts = "epoch", "step", "batch", "history", "resumed_from", "stop_reason", "_seconds_before"
        of_run, self.position, self.full_size, names = hosts.broadcast_json(
            [{name: getattr(run, name) for name in counts}, self.position, self.full_size, list(residuals)]
        )
        vars(run).update(of_run)
        self._stop_reason = run.stop_reason
        run._state, run.kept = hosts.broadcast_tree(run._state), processes.as_on_first(run.kept)
        self._spread.restore_residuals(dict(zip(names, hosts.broadcast_arrays(list(residuals.values())), strict=True)))
