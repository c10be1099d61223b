import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0006_compressed_blobs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("resource", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Crawl",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("checked_at", models.DateTimeField(null=True)),
                ("failure_code", models.CharField(blank=True, max_length=64)),
                ("failure", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("owner", "Owner"), ("search", "Search")], max_length=16
                    ),
                ),
                ("query", models.CharField(max_length=256)),
                ("pending", models.JSONField(default=list)),
                ("found", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("kind", "query"), name="one_crawl_each")
                ],
            },
        ),
        migrations.CreateModel(
            name="Repository",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("checked_at", models.DateTimeField(null=True)),
                ("failure_code", models.CharField(blank=True, max_length=64)),
                ("failure", models.TextField(blank=True)),
                ("host", models.CharField(max_length=255)),
                ("owner", models.CharField(max_length=255)),
                ("name", models.CharField(max_length=255)),
                ("key", models.CharField(blank=True, max_length=768, null=True, unique=True)),
                ("forge_id", models.BigIntegerField(null=True)),
                ("owner_id", models.BigIntegerField(null=True)),
                ("stars", models.PositiveIntegerField(default=0)),
                ("etag", models.TextField(blank=True)),
                ("clone_path", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("indexed", "Indexed"),
                            ("no-workflow", "No Workflow"),
                            ("opted-out", "Opted Out"),
                            ("withheld", "Withheld"),
                            ("gone", "Gone"),
                            ("failed", "Failed"),
                            ("removed", "Removed"),
                            ("claimed", "Claimed"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("blocked", models.BooleanField(default=False)),
                ("private", models.BooleanField(default=False)),
                ("is_listed", models.BooleanField(default=False)),
                ("revision", models.BigIntegerField(db_index=True, default=0)),
                ("seen_commit", models.CharField(blank=True, max_length=64)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("tree", models.CharField(blank=True, max_length=64)),
                ("inputs_digest", models.CharField(blank=True, max_length=64)),
                ("derived_by", models.CharField(blank=True, db_index=True, max_length=16)),
                ("title", models.TextField(blank=True)),
                ("description", models.TextField(blank=True)),
                ("license", models.TextField(blank=True)),
                ("redistributable", models.BooleanField(default=False)),
                ("tags", models.JSONField(default=list)),
                ("roles", models.JSONField(default=list)),
                ("providers", models.JSONField(default=list)),
                ("sandboxes", models.JSONField(default=list)),
                ("runs_on_host", models.BooleanField(default=False)),
                ("thumbnail", models.TextField(blank=True)),
                ("findings", models.JSONField(default=list)),
                ("digests", models.JSONField(default=dict)),
                ("manifest", models.JSONField(default=dict)),
                ("analysis", models.JSONField(default=dict)),
                ("graph", models.JSONField(default=dict)),
                ("layout", models.JSONField(default=dict)),
                ("card", models.BinaryField(default=b"")),
                (
                    "package",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="claimed_repositories",
                        to="catalog.package",
                    ),
                ),
                (
                    "submitted_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "repositories",
            },
        ),
        migrations.CreateModel(
            name="FormerPath",
            fields=[
                ("key", models.CharField(max_length=768, primary_key=True, serialize=False)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="former_paths",
                        to="indexing.repository",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RepositoryFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("executable", models.BooleanField(default=False)),
                ("content", models.BinaryField()),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="indexing.repository",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="repository",
            constraint=models.UniqueConstraint(
                fields=("host", "forge_id"), name="one_row_per_repository"
            ),
        ),
        migrations.AddConstraint(
            model_name="repositoryfile",
            constraint=models.UniqueConstraint(fields=("repository", "path"), name="one_per_path"),
        ),
    ]
