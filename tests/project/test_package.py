"""The package as users install, import and type-check it."""

import ast
import shutil
import sys

import pytest
from support.processes import ROOT, finish, script

LAYERS = [
    {"_events", "_interrupts", "_forking", "_threads", "_files", "_imports", "_exiting"},
    {"_log"},
    {"_fixtures", "_receipts"},
    {"_reading"},
    {"_metrics"},
    {"_export", "_hooks", "_report"},
    {"_runtime", "_monitoring"},
    {"_calls"},
    {"_wire", "_signals", "_setup"},
    {"__init__"},
    {"testing"},
    {"_cli"},
    {"__main__"},
]
LAYER_OF = {name: height for height, names in enumerate(LAYERS) for name in names}
SOURCE = ROOT / "src/parsewatch"


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way_and_the_reader_is_pure():
    for path in SOURCE.rglob("*.py"):
        part = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for package, name, *_ in (f"{module}.__init__".split(".") for module in imports_of(path)):
            if package == "parsewatch":
                assert name == part or LAYER_OF[name] < LAYER_OF[part], (path, name)
            if part == "_reading":
                assert package not in ("os", "logging", "prometheus_client") and name not in ("_log", "_files"), path


def test_what_starts_every_process_imports_the_package_only_on_demand():
    for path in (ROOT / "src/_parsewatch_boot").rglob("*.py"):
        packages = {module.partition(".")[0] for module in imports_of(path)}
        assert packages <= {"_parsewatch_boot", *sys.stdlib_module_names}, path


def test_import_loads_nothing_heavy_and_starts_nothing(tmp_path):
    source = """
    import sys, threading, parsewatch
    print(threading.active_count(), *{"structlog", "opentelemetry", "click", "rich", "httpx"} & sys.modules.keys())
    """
    assert finish(script(tmp_path, source)).stdout == "1\n"


def test_types_survive_the_decorator(tmp_path):
    source = """
    from collections.abc import Iterator
    from typing_extensions import assert_type
    import parsewatch as pw

    @pw.watch
    def bare(text: str) -> Iterator[int]: yield 1
    @pw.watch("step", retrying=True)
    async def named(text: str) -> list[int]: return []

    async def use() -> None:
        assert_type(bare("a"), Iterator[int])
        assert_type(await named(text="a"), list[int])
        bare(1)  # type: ignore[arg-type]
        assert_type(pw.read("", key="items", item=int).items, list[int])
        assert_type(pw.read("", pw.ModelOutput).unwrap(), pw.ModelOutput)
        assert_type(pw.read_text("", float).value, float | None)
        with pw.watch() as call:
            assert_type(call.receipt, pw.Receipt)
    """
    path = script(tmp_path, source)[1]
    assert "Success" in finish([sys.executable, "-m", "mypy", "--strict", path], cwd=ROOT).stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_installs_and_runs_outside_the_checkout(origin, tmp_path):
    shutil.copytree(ROOT, copy := tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    if origin == "wheel":
        finish([sys.executable, "-m", "build", "--outdir", tmp_path, copy])
        (package,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "test"]):
            finish([*git, *arguments], cwd=copy)
        package = f"git+{copy.as_uri()}"
    finish([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"])
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env"]
    finish([*pip, "install", "--no-compile", package], TMPDIR=tmp_path)
    shutil.rmtree(copy)

    parsewatch = tmp_path / "env/bin/parsewatch"
    assert "orders.line_items: losing answers" in finish([parsewatch, "demo"], cwd=tmp_path).stdout
    finish([parsewatch, "read", "-", "--report", "report.html"], cwd=tmp_path, stdin='"[1]"')
    assert "0 of 1 answer lost" in (tmp_path / "report.html").read_text()
    app = script(tmp_path, "import importlib.metadata as m; print(*m.entry_points(group='pydantic').names)")[1]
    watched = finish(
        [parsewatch, "run", "--textfile", "out.prom", "--", tmp_path / "env/bin/python", app], cwd=tmp_path
    )
    assert watched.stdout == "parsewatch\n"
    written = finish([parsewatch, "export", "."], cwd=tmp_path).stdout.split()
    assert len(written) == 21
    assert all((tmp_path / name).read_bytes() == (ROOT / name).read_bytes() for name in written)
