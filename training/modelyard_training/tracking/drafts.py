"""The notebook that "Open in notebook" writes for a tracked run."""

from modelyard.accounts.auth import UserRequest
from modelyard.core.drafts import Draft, code, inline, markdown
from modelyard.projects import access
from modelyard_training.tracking.models import TrackedRun

_CURVES = """
curves = [name for name, summary in run.metrics.items() if summary.count > 1]
names = sorted(curves, key=lambda name: name.startswith("system/"))[:12]
rows = math.ceil(len(names) / 3)

figure = plt.figure(figsize=(12, 2.6 * rows), layout="constrained")
for place, name in enumerate(names, 1):
    history = client.experiments.history(run.id, name)
    axes = figure.add_subplot(rows, 3, place)
    axes.plot(history.steps, history.values)
    axes.set(title=name[:40], xlabel="step")
plt.show()
"""


def of_tracked_run(request: UserRequest, run_id: str) -> Draft:
    run = access.find(request, TrackedRun.objects.filter(deleted_at=None).select_related("experiment"), run_id)
    cells = [
        markdown(f"# {inline(run.name)}", f"A run of the experiment {inline(run.experiment.name)}."),
        code(
            "import math\n\nimport matplotlib.pyplot as plt\n\nimport modelyard",
            "",
            'plt.rcParams["text.parse_math"] = False  # A "$" in a label is a dollar.',
            "",
            "client = modelyard.Client()",
            f"run = client.experiments.run({run.pk!r})",
            "run",
        ),
    ]
    if run.series.filter(count__gt=1).exists():
        cells.append(code(_CURVES))
    cells += [
        markdown("## Its artifacts", '`client.experiments.download(run.id, path, "folder")` fetches some or all.'),
        code("client.experiments.artifacts(run.id)"),
        markdown("## The experiment's latest runs"),
        code("client.experiments.runs(run.experiment.id).to_polars()"),
    ]
    return Draft(run.project_id, run.name, cells)
