from django.core.management import call_command
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def create_cache_table(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    call_command("createcachetable", "modelyard_cache", database=editor.connection.alias, verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_identities_and_expiry")]
    operations = [migrations.RunPython(create_cache_table, migrations.RunPython.noop)]
