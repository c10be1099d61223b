import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_credentials_version"),
        ("publishing", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Quota",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("published", models.PositiveBigIntegerField(default=0)),
                ("limit", models.PositiveBigIntegerField(null=True)),
            ],
        ),
        migrations.RemoveField(
            model_name="draft",
            name="source",
        ),
        migrations.RemoveField(
            model_name="draft",
            name="warnings",
        ),
        migrations.AddField(
            model_name="draft",
            name="checked",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="draft",
            name="checked_by",
            field=models.CharField(default="", max_length=16),
        ),
        migrations.AddField(
            model_name="draft",
            name="size",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="DraftBlob",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("full_size", models.PositiveIntegerField(null=True)),
                ("stored", models.BinaryField()),
                (
                    "draft",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blobs",
                        to="publishing.draft",
                    ),
                ),
            ],
        ),
        migrations.DeleteModel(
            name="DraftFile",
        ),
    ]
