"""The commands that talk to a site."""

import typer

import modelyard
from modelyard.client.cli import (
    account,
    audit,
    batches,
    connections,
    datasets,
    endpoints,
    environments,
    experiments,
    git,
    jobs,
    models,
    monitoring,
    nodes,
    notebooks,
    pipelines,
    predict,
    projects,
    queue,
    quotas,
    registry,
    schedules,
    secrets,
    sweeps,
    teams,
    tokens,
    usage,
    users,
    volumes,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(account.login)
app.add_typer(datasets.app, name="dataset")
app.add_typer(connections.app, name="connection")
app.command()(models.train)
app.add_typer(pipelines.app, name="pipeline")
app.add_typer(schedules.app, name="schedule")
app.add_typer(jobs.app, name="job")
notebooks.app.command("files")(volumes.home_files)
notebooks.app.command("download")(volumes.home_download)
app.add_typer(notebooks.app, name="notebook")
app.add_typer(git.app, name="git")
app.add_typer(volumes.app, name="shared")
app.add_typer(secrets.app, name="secret")
app.add_typer(environments.app, name="env")
app.add_typer(experiments.app, name="experiment")
app.add_typer(sweeps.app, name="sweep")
app.add_typer(registry.app, name="model")
app.command()(models.deploy)
app.add_typer(endpoints.app, name="endpoint")
app.command()(predict.predict)
app.add_typer(batches.app, name="batch")
app.add_typer(monitoring.app, name="monitor")
app.command()(queue.queue)
app.add_typer(quotas.app, name="quota")
app.add_typer(nodes.app, name="node")
app.command()(usage.usage)
app.add_typer(projects.app, name="project")
app.add_typer(teams.app, name="team")
app.add_typer(users.app, name="user")
app.add_typer(tokens.app, name="token")
app.command()(audit.audit)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """Train models and serve them. Commands reach the site at MODELYARD_URL with MODELYARD_TOKEN, or as logged in."""
    if version:
        print(modelyard.__version__)
        raise typer.Exit
