from django.apps import AppConfig


class CommonConfig(AppConfig):
    name = "marketplace.site.common"
    label = "web"  # migrations, tables and backups hold this label
