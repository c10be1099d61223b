from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("artwork", "0002_drawn_by")]

    operations = [migrations.AddField("artwork", "diagram", models.TextField(default=""))]
