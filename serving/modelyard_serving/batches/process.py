"""The entry point of a batch prediction's workload."""

from modelyard.bundle import BundleError
from modelyard.bundle.opening import opened
from modelyard.datasets.reading.contract import RESULT_FILE, TABLE_FILE
from modelyard.datasets.reading.process import Reporter
from modelyard.tables import TableError
from modelyard.tables.wording import count
from modelyard.workspace import Workspace
from modelyard_serving.batches.plan import BUNDLE_FILE, PLAN_FILE, PROGRESS_ROUTE, SOURCE, Plan
from modelyard_serving.batches.scoring import score


def main() -> None:
    workspace = Workspace.from_environment()
    plan = Plan.model_validate_json((workspace.inputs / PLAN_FILE).read_bytes())
    try:
        with opened(workspace.inputs / BUNDLE_FILE) as model:
            model.verify()
            print("The model reproduces its reference outputs.")
            with Reporter(workspace, PROGRESS_ROUTE) as progress:
                reading = score(model, workspace.inputs / SOURCE, plan, workspace.outputs / TABLE_FILE, progress)
    except (BundleError, TableError) as error:
        workspace.fail(str(error))
    print(f"Predicted {count(reading.rows, 'row')}.", *(f"Warning: {each}" for each in reading.warnings), sep="\n")
    (workspace.outputs / RESULT_FILE).write_text(reading.model_dump_json(), encoding="utf-8")
