"""`sandmarket manage`: Django's management commands."""

import os

import typer

app = typer.Typer(add_completion=False)


@app.command(
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def manage(context: typer.Context) -> None:
    """Run a management command, such as import_packages."""
    run(["sandmarket manage", *context.args])


def run(argv: list[str]) -> None:
    from django.core.management import BaseCommand, execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "marketplace.settings")
    # The checks would load every view before each command. `manage check` still runs them.
    BaseCommand.requires_system_checks = []
    execute_from_command_line(argv)
