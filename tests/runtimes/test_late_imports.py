"""A child that is forked in the middle of an import hangs on that module, so the two are kept apart."""

import pytest
from support.processes import finish, http_server, script

FIRST_USES = [("structlog", "pw.read('')"), ("pydantic", "pw.read('[]', item=int)")]


@pytest.mark.parametrize(("module", "first_use"), FIRST_USES)
def test_a_fork_waits_for_an_import(module, first_use, tmp_path):
    source = f"""
    import os, signal, sys, threading, time, parsewatch as pw
    sys.setswitchinterval(1e-5)
    threading.Thread(target=lambda: {first_use}).start()
    while "{module}" not in sys.modules:
        time.sleep(0.0001)
    if (pid := os.fork()) == 0:
        signal.alarm(20)
        {first_use}
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0
    """
    finish(script(tmp_path, source))


@pytest.mark.parametrize(("module", "first_use"), FIRST_USES)
def test_an_import_waits_for_a_fork(module, first_use, tmp_path):
    source = f"""
    import os, sys, threading, time
    thread = threading.Thread(target=lambda: {first_use})
    os.register_at_fork(before=lambda: (thread.start(), time.sleep(0.5)))  # It runs after ours.
    import parsewatch as pw
    if (pid := os.fork()) == 0:
        os._exit("{module}" in sys.modules)
    thread.join()
    assert os.waitpid(pid, 0)[1] == 0 and "{module}" in sys.modules
    """
    finish(script(tmp_path, source))


def test_no_import_of_ours_or_of_a_library_that_we_call_is_left_out(tmp_path):
    source = r"""
    import socket, sys, threading, traceback
    import parsewatch as pw
    from _parsewatch_boot import forks

    class Finder:
        def find_spec(self, name, *_):
            callers = [frame.f_globals["__name__"] for frame, _ in traceback.walk_stack(sys._getframe())]
            if any(each.startswith("parsewatch") for each in callers) and threading.get_ident() not in forks._importers:
                print(name)

    sys.meta_path.insert(0, Finder())
    pw.configure(push=sys.argv[1], textfile="out.prom", capture="fixtures", sinks=[repr])
    port = pw.serve(0)
    for shape in ({"item": int}, {"schema": {"type": "array", "items": {"pattern": "a"}}}, {"schema": dict[str, int]}):
        for answer in ("[1]", '["x", 2]', "[1,]", r'{"a": "\u00e9"', ""):
            with pw.watch("step"):
                pw.read(answer, **shape), pw.display(answer)
    for path in (b"/", b"/metrics"):
        with socket.create_connection((b"127.0.0.1", port)) as client:
            client.sendall(b"GET %s HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n" % path), client.makefile("rb").read()
    pw.Receipt, pw.flush()
    """
    with http_server(lambda handler, body: handler.reply()) as url:
        done = finish([*script(tmp_path, source), url], cwd=tmp_path, OTEL_EXPORTER_OTLP_ENDPOINT=url)
    assert done.stdout == ""
