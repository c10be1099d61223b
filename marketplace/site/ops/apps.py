from django.apps import AppConfig


class OpsConfig(AppConfig):
    name = "marketplace.site.ops"
    label = "operations"  # migrations, tables and backups hold this label
