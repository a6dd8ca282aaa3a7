"""The notebooks that "Open in notebook" writes for a pipeline and for one of its runs."""

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import State, Workload
from modelyard.core.drafts import Cell, Draft, code, inline, markdown
from modelyard.projects import access
from modelyard_training.export.script import Program
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.runs import programs
from modelyard_training.runs.services import KIND

_CURVES = """
curves = client.runs.curves(past.id)
for node in dict.fromkeys(curve.node for curve in curves):
    figure, axes = plt.subplots(figsize=(7, 3))
    for curve in curves:
        if curve.node == node:
            axes.plot(curve.steps, curve.values, label=curve.name)
    axes.set(title=node, xlabel="step")
    axes.legend()
plt.show()
"""
_HERE = "`p.run()` works in this notebook, on its hardware, and changes nothing on the site."
_AFTERWARDS = (
    "`run.predictions()` gives the rows that were judged, and `p.table(…)` the rows on any wire. "
    '`p.client.models.register("name", run.bundle)` registers the model.',
    "`p.submit()` saves the pipeline and runs it on the site, which a node that reads a connection needs. To keep "
    "changes, set `p.name` to a new name, or overwrite the pipeline on the canvas with `replace=True`.",
)


def of_pipeline(request: UserRequest, pipeline_id: str) -> Draft:
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    opening = markdown(f"# {inline(pipeline.name)}", f"The pipeline as code, with a call for each node. {_HERE}")
    return Draft(pipeline.project_id, pipeline.name, [opening, *_cells(programs.of_pipeline(pipeline))])


def of_run(request: UserRequest, run_id: str) -> Draft:
    workload = access.find(request, Workload.objects.filter(kind=KIND).select_related("run"), run_id)
    cells = [
        markdown(f"# A run of {inline(workload.name)}", "First what it gave, and then the code that repeats it."),
        code(
            "import matplotlib.pyplot as plt\n\nimport modelyard",
            "",
            "client = modelyard.Client()",
            f"past = client.runs.get({workload.pk!r})",
            "past",
        ),
        code(_CURVES),
    ]
    if workload.state == State.FAILED:
        cells.append(code('print("".join(client.logs.read(past.id, tail=50)))'))
    cells.append(markdown("## Repeat it", f"This has the run's own versions and parameters. {_HERE}"))
    return Draft(workload.project_id, f"{workload.name} run", cells + _cells(programs.of_run(workload)))


def _cells(program: Program) -> list[Cell]:
    return [*(Cell("code", source) for source in program.cells()), markdown(*_AFTERWARDS)]
