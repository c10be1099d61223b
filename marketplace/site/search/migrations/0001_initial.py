import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "package",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="catalog.package",
                    ),
                ),
                ("model", models.TextField()),
                ("revision", models.BigIntegerField(db_index=True)),
                ("vector", models.BinaryField()),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.version",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["package", "version", "model"], name="embedded")],
            },
        ),
    ]
