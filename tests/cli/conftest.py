import pytest
from click.testing import CliRunner

from parsewatch._cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty directory, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke
