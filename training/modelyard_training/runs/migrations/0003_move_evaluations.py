from typing import Any

from django.db import migrations


def into_results(apps: Any, schema_editor: Any) -> None:
    for run in apps.get_model("runs", "Run").objects.filter(evaluations__isnull=False).distinct().iterator():
        evaluations = list(run.evaluations.order_by("pk"))
        run.results = {"reports": [evaluation.report for evaluation in evaluations]}
        run.files = {evaluation.report["predictions_file"]: evaluation.predictions_key for evaluation in evaluations}
        run.save(update_fields=["results", "files"])


def out_of_results(apps: Any, schema_editor: Any) -> None:
    for run in apps.get_model("runs", "Run").objects.iterator():
        for report in run.results.get("reports", []):
            kept = {"report": report, "predictions_key": run.files[report["predictions_file"]]}
            run.evaluations.get_or_create(node=report["node"], defaults=kept)


class Migration(migrations.Migration):
    # Apart from its neighbours, because PostgreSQL cannot alter a table in the transaction that changed its rows.
    dependencies = [("runs", "0002_keep_results_whole")]

    operations = [migrations.RunPython(into_results, out_of_results)]
