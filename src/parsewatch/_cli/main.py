"""The command group. Each command's module loads when it is asked for."""

import importlib

import click

_COMMANDS = ("demo", "run", "status", "read", "replay", "scan", "export")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"parsewatch._cli.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="parsewatch")
def main() -> None:
    """Make the silent failures of LLM pipelines loud.

    \b
    Example:
      parsewatch demo
    """
