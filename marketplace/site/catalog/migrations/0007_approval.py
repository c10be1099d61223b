from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0006_compressed_blobs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="version",
            name="numbers",
        ),
        migrations.AddField(
            model_name="package",
            name="last_approved",
            field=models.CharField(blank=True, default="", max_length=128),
        ),
        migrations.AddField(
            model_name="version",
            name="approved",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="version",
            name="review_note",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="version",
            name="reviewed_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="version",
            name="reviewed_by",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                fields=["package", "precedence", "blocked", "yanked", "approved", "number"],
                name="numbers",
            ),
        ),
    ]
