from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_released_versions")]
    operations = [migrations.RemoveField(model_name="datasetversion", name="original_key")]
