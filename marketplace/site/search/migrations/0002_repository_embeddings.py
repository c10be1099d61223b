import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("indexing", "0001_initial"),
        ("search", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RepositoryEmbedding",
            fields=[
                (
                    "repository",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="indexing.repository",
                    ),
                ),
                ("version", models.BigIntegerField()),
                ("model", models.TextField()),
                ("revision", models.BigIntegerField(db_index=True)),
                ("vector", models.BinaryField()),
            ],
        ),
    ]
