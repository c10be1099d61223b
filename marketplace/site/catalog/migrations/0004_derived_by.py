from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_fingerprints")]

    operations = [
        migrations.RenameField("package", "offer", "versions_checksum"),
        migrations.AlterField("package", "versions_checksum", models.BigIntegerField(default=0)),
        migrations.AddField("version", "derived_by", models.CharField(default="", max_length=16)),
    ]
