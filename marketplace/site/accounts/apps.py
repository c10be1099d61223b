from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "marketplace.site.accounts"

    def ready(self) -> None:
        import_module(f"{self.name}.signals")
