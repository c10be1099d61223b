"""The tables as they were after a given set of migrations."""

from collections.abc import Collection

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from marketplace.site.ops.backups.file import BackupError

Migration = tuple[str, str]


def newest_of(loader: MigrationLoader, applied: Collection[Migration]) -> list[Migration]:
    """The last of each app."""
    if unknown := sorted(set(applied) - set(loader.graph.nodes)):
        raise BackupError(
            f"A later release wrote this data (it has the migration {'.'.join(unknown[0])}). "
            "Upgrade Sandmarket first."
        )
    superseded = {
        parent.key
        for migration in applied
        for parent in loader.graph.node_map[migration].parents
        if parent.key[0] == migration[0]
    }
    return sorted(set(applied) - superseded)


def models_after(loader: MigrationLoader, applied: Collection[Migration]) -> dict[str, type[Model]]:
    apps = loader.project_state(newest_of(loader, applied)).apps
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in models if not model._meta.proxy}
