from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("artwork", "0003_diagram")]

    operations = [migrations.AddField("artwork", "facts", models.TextField(default=""))]
