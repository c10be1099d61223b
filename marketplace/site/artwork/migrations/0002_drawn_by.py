from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("artwork", "0001_initial")]

    operations = [
        migrations.AddField("artwork", "drawn_by", models.CharField(default="", max_length=32)),
        migrations.AddIndex(
            "artwork", models.Index(fields=["drawn_by", "-version"], name="artwork_drawn_by")
        ),
    ]
