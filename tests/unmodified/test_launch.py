"""The command behaves as it does without us, and `run` says where it could not watch."""

import sys

import pytest
from support.metrics import Metrics, scraped
from support.processes import PARSEWATCH, finish, free_port, running, script, wait_until
from support.provider import ASK, provider, run_unmodified

LOSES = "from asking import ask\nask('limit')\n"


def run(directory, *command, options=(), **more):
    return finish([*PARSEWATCH, "run", "--textfile", directory / "out.prom", *options, "--", *command], **more)


def test_output_exceptions_and_the_exit_status_are_the_programs_own(tmp_path):
    source = """
    import json, sys
    from asking import ask
    print(ask("good"), sys.path[0], sys.argv)
    try:
        json.loads(ask("prose"))
    except ValueError as error:
        print(repr(error), error.__context__, file=sys.stderr)
    sys.exit(3)
    """
    metrics, watched = run_unmodified(tmp_path, source, status=3)
    with provider() as url:
        plain = finish([sys.executable, tmp_path / "app.py"], status=3, PROVIDER=url)
    assert (watched.stdout, watched.stderr) == (plain.stdout, plain.stderr)
    assert metrics.total("answers_total") == 2


@pytest.mark.parametrize("source", ["print('mine')", "print('mine')\nimport nowhere"])
def test_the_programs_own_sitecustomize_runs_once_and_is_the_one_that_it_imports(source, tmp_path):
    (own := tmp_path / "own").mkdir()
    script(own, source, "sitecustomize.py")
    command = script(tmp_path, "import sys\nprint(getattr(sys.modules.get('sitecustomize'), '__file__', None))")
    plain = finish(command, PYTHONPATH=own)
    # The first "mine" is that of `run` itself.
    assert run(tmp_path, *command, PYTHONPATH=own).stdout.removeprefix("mine\n") == plain.stdout


def test_a_process_that_asks_no_model_loads_next_to_nothing(tmp_path):
    command = script(tmp_path, "import sys\nprint(*sys.modules)")
    added = set(run(tmp_path, *command).stdout.split()) - set(finish(command).stdout.split())
    assert {name.partition(".")[0] for name in added} <= {
        "_parsewatch_boot",
        "sitecustomize",
        "__future__",
        "_contextvars",
    }


def test_other_requests_do_not_load_parsewatch_and_run_says_that_it_saw_none(tmp_path):
    source = """
    import sys, httpx
    httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200))).post("http://127.0.0.1/orders")
    print("parsewatch" in sys.modules)
    """
    done = run(tmp_path, *script(tmp_path, source))
    assert done.stdout == "False\n"
    assert done.stderr.startswith("parsewatch: no model request was seen. The likely reasons:")


def test_no_auto_patches_nothing_and_says_nothing(tmp_path):
    script(tmp_path, ASK, "asking.py")
    with provider() as url:
        done = run(tmp_path, *script(tmp_path, LOSES), options=["--no-auto"], PROVIDER=url)
    assert (done.stderr, Metrics((tmp_path / "out.prom").read_text).outcomes()) == ("", {})


def test_a_python_without_parsewatch_runs_and_one_line_says_so(tmp_path):
    finish([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"])
    python = tmp_path / "bare/bin/python"
    twice = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'print(1)']); print(2)"
    done = run(tmp_path, python, "-c", twice)
    assert done.stdout == "1\n2\n"
    assert done.stderr == f"parsewatch: {python} is not watched: parsewatch is not installed for it\n"


@pytest.mark.parametrize(
    "library",
    ["class Session: pass", "class Session:\n    def send(self, *, prepared): return prepared"],
    ids=["method gone", "other arguments"],
)
def test_a_seam_that_has_moved_is_reported_and_not_raised(library, tmp_path):
    script(tmp_path, library, "requests.py")
    source = """
    import requests
    if hasattr(requests.Session, "send"):
        assert requests.Session().send(prepared=7) == 7
    """
    metrics, done = run_unmodified(tmp_path, source)
    assert metrics.problems() == {"internal_error"}
    assert "is not as parsewatch expects it" in done.stderr


def test_a_scripts_pydantic_model_still_goes_to_joblib(tmp_path):
    source = """
    import joblib, pydantic
    from asking import ask
    class Order(pydantic.BaseModel):
        items: list[dict]
    def extract(prompt):
        return len(Order.model_validate_json(ask(prompt)).items)
    print(extract("good"), *joblib.Parallel(2)(joblib.delayed(extract)(f"good: {n}") for n in range(3)))
    """
    metrics, done = run_unmodified(tmp_path, source)
    assert (done.stdout, metrics.total("answers_total")) == ("2 2 2 2\n", 4)


@pytest.mark.parametrize("start", ["fork", "spawn", "forkserver"])
def test_a_pools_workers_take_no_answer_with_them(start, tmp_path):
    source = f"""
    import json, multiprocessing
    from asking import ask
    def extract(prompt):
        try:
            return json.loads(ask(prompt))
        except Exception:
            return None
    if __name__ == "__main__":
        prompts = [f"{{kind}}: JSON {{n}}" for kind in ("good", "fenced", "down") for n in range(5)]
        with multiprocessing.get_context("{start}").Pool(3) as pool:
            pool.map(extract, prompts, 1)
    """
    metrics, _ = run_unmodified(tmp_path, source)
    assert metrics.outcomes() == {"ok": 5, "parser_failed": 5, "provider_error": 5}
    assert metrics.unreadable() == {"false": 10}


def test_an_answer_is_counted_while_the_program_runs(tmp_path):
    script(tmp_path, ASK, "asking.py")
    command = script(tmp_path, LOSES + "import time\ntime.sleep(100)")
    port = free_port()
    with provider() as url, running([*PARSEWATCH, "run", "--port", port, "--", *command], PROVIDER=url) as process:
        assert wait_until(scraped(port).outcomes) == {"truncated": 1}
        assert process.poll() is None


def test_instrument_with_no_argument_watches_libraries_imported_before_and_after(tmp_path):
    script(tmp_path, ASK, "asking.py")
    source = """
    import json
    from asking import URL, ask, body
    import parsewatch as pw
    pw.instrument(), pw.instrument()
    import requests
    def before():
        try:
            json.loads(ask("fenced: JSON"))
        except ValueError:
            pass
    def after():
        requests.post(f"{URL}/chat/completions", json=body("limit"))
    before(), after()
    """
    with provider() as url:
        finish(script(tmp_path, source), PROVIDER=url, PARSEWATCH_TEXTFILE=tmp_path / "out.prom")
    metrics = Metrics((tmp_path / "out.prom").read_text)
    assert metrics.outcomes(step="app.before > asking.ask") == {"parser_failed": 1}
    assert (metrics.outcomes(step="app.after"), metrics.total("answers_total")) == ({"truncated": 1}, 2)
