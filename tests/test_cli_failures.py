"""Slips, interruptions and terminals at the command line."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytest_plugins = ["command_line"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")

SLIPS = [
    ("qurey asia", 2, "did you mean 'query'"),
    ("query", 2, "NETWORK"),
    ("query asai", 1, "did you mean 'asia'"),
    ("query modle.bif", 1, "did you mean 'model.bif'"),
    ("query asia --jsno", 2, "--json"),
    ("query asia lnug", 2, "did you mean 'lung'"),
    ("query asia -e xry=yes", 2, "did you mean 'xray'"),
    ("query asia -e xray=yse", 2, "'yes', 'no'"),
    ("query asia -e xray", 2, "VAR=STATE"),
    ("query asia -e xray=yes -e xray=no", 2, "more than once"),
    ("query asia -e xray=yes:x,no:1", 2, "likelihood"),
    ("query asia -e xray=yes:-1,no:1", 2, "negative"),
    ("query asia --evidence-file list.json", 3, "JSON object"),
    ("query asia --evidence-file twice.json", 2, "more than once"),
    ("query asia --evidence-file broken.json", 3, "broken.json:2"),
    ("query asia --evidence-file cases.csv", 2, "2 cases"),
    ("query asia \udcff", 2, "text"),
    ("query asia -e xray=\udcff", 2, "text"),
    ("query asia --do lung=yes,no", 2, "one state"),
    ("query asia -m gibs", 2, "did you mean 'gibbs'"),
    ("query asia --samples 10", 2, "--method"),
    ("query asia -m lw --samples many", 2, "not a number"),
    ("query asia -m lw --samples 0.5", 2, "whole number"),
    ("query asia --memory lots", 2, "64MB"),
    ("query asia --threads 0", 2, "--threads must"),
    ("query asia -m gibbs --burn-in -1", 2, "--burn-in"),
    ("sample asia -n -1", 2, "-n must"),
    ("convert umbrella out.bif --unroll 0", 2, "--unroll must"),
    ("convert asia out.txt", 3, "pass --out-format"),
    ("query cases.csv", 3, "pass --format"),
    ("query latin.bif", 3, "give its --network-encoding"),
    ("query asia --evidence-file two.evid", 2, "holds 2 cases\n"),
    ("query asia --evidence-file odd.csv", 2, "'yes', 'no'\n"),
    ("batch asia odd.csv", 2, "name it in --missing"),
    ("query asia -e xray=Exact()", 2, "no state 'Exact()'"),
    ("filter umbrella days.csv --viterbi -m pf", 2, "needs --method exact, not --method particle-filter"),
    ("query model.bif", 3, "model.bif:1"),
    ("query asia -e either=no -e lung=yes", 4, "impossible"),
    ("plot long.json -o long.svg", 5, "too many to draw"),
    ("query umbrella", 2, "sepset filter"),
    ("filter asia cases.csv", 2, "not a dynamic network"),
    ("batch asia case.csv", 1, "did you mean 'cases.csv'"),
    ("batch asia cases.csv -o nowhere/out.csv", 1, "no folder"),
    ("batch asia cases.csv -o ./cases.csv", 2, "overwrite"),
    ("sample asia --evidence-file one.csv -o one.csv", 2, "overwrite"),
    ("convert good.json good.json", 2, "overwrite"),
    ("plot good.json -o good.json", 2, "overwrite"),
    ("plot asia -o asia.svgg", 2, "did you mean 'svg'"),
]


@pytest.fixture(autouse=True)
def signals_are_heeded():
    """A shell's background job ignores Ctrl-C, nohup ignores SIGHUP, and a child would inherit either."""
    numbers = [n for n in signal.Signals if n.name in ("SIGINT", "SIGHUP")]
    ignored = [n for n in numbers if signal.getsignal(n) == signal.SIG_IGN]
    for number in ignored:
        signal.signal(number, lambda *_: None)
    yield
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)


def start(words, **streams):
    """The command as a process of its own."""
    return subprocess.Popen([sys.executable, "-m", "sepset", *words.split()], **streams)


@pytest.mark.parametrize(("words", "code", "fragment"), SLIPS)
def test_a_slip_gets_one_sentence_and_touches_no_file(sepset, words, code, fragment):
    files = {
        "model.bif": "variable {",
        "cases.csv": "xray\nyes\nno\n",
        "one.csv": "xray\nyes\n",
        "odd.csv": "xray\nunknown\n",
        "days.csv": "umbrella\nyes\n",
        "two.evid": "2\n1 0 1\n1 1 0\n",
        "latin.bif": "variable n\xe3o {",
        "list.json": "[]",
        "twice.json": '{"xray": "yes", "xray": "no"}',
        "broken.json": "{\n",
    }
    for name, text in files.items():
        Path(name).write_text(text, "latin-1")
    sepset("convert asia good.json")
    sepset("convert umbrella long.json --unroll 200")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = sepset(words)
    assert (done.code, done.out) == (code, "")
    assert re.fullmatch(r"sepset: .*\n", done.err) and fragment in done.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.filterwarnings("default")
def test_a_warning_is_one_sentence(sepset):
    done = sepset("convert asia asia.uai")
    assert done.code == 0 and re.fullmatch(r"sepset: UAI has no names.*\n", done.err)


def test_a_missing_extra_names_the_pip_command(sepset, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    done = sepset("plot asia -o asia.svg")
    assert done.code == 1 and 'pip install "sepset[plot]"' in done.err


def test_a_message_cannot_steer_the_terminal(sepset):
    assert "\x1b" not in sepset(["query", "asia", "\x1b[2J"]).err


@posix_only
@pytest.mark.parametrize("words", ["query asia", "sample asia -n 1e5"])
def test_a_closed_pipe_ends_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    with start(words, stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert (process.communicate()[1], process.returncode) == (b"", 141)


@posix_only
def test_a_table_comes_from_stdin_and_is_never_appended_to(tmp_path):
    with start("batch asia - -t lung", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert b"yes,0.4887" in process.communicate(b"xray\nyes\n")[0]
    cases = tmp_path / "cases.csv"
    cases.write_text("xray\nyes\n")
    with cases.open("ab") as end, start("batch asia cases.csv", cwd=tmp_path, stdout=end) as process:
        assert (process.wait(), cases.read_text()) == (2, "xray\nyes\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_a_failure():
    with open("/dev/full", "wb") as full, start("query asia", stdout=full, stderr=subprocess.PIPE) as process:
        assert (process.communicate()[1], process.returncode) == (b"sepset: No space left on device\n", 1)


@posix_only
@pytest.mark.parametrize(
    "words",
    [
        *(f"convert asia out.{format}" for format in ("bif", "net", "uai", "json.gz", "xmlbif", "xdsl")),
        *(f"sample asia -n 5000 -o out.{format}" for format in ("csv", "tsv.gz", "parquet")),
        "batch asia cases.csv -o out.csv",
        "filter umbrella cases.csv -o out.parquet",
        "filter umbrella cases.csv --plot out.png",
        "plot asia -o out.svg",
        "plot asia -o out.dot",
    ],
)
def test_a_full_disk_keeps_the_old_file(sepset, words):
    import resource

    Path("cases.csv").write_text("xray,umbrella\nyes,no\n")
    assert sepset(words).code == 0
    before, limits = (
        {path: path.read_bytes() for path in Path().iterdir()},
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        done = sepset(words)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done.code == 1 and re.fullmatch(r"sepset: (out\..*: File too large|.* full\?)\n", done.err)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_write_leaves_no_file(tmp_path, number):
    with start("sample asia -n 2e7 -o out.csv.gz", cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.communicate()[1].strip(), process.returncode) == (b"", 128 + number)
    assert not any(tmp_path.iterdir())


# Sends a signal from a finaliser, where Python would print an exception and carry on, at a chosen import or
# at the first file that is opened after a chosen one.
SIGNAL_AT = """
import os, sys
number, event, fragment = int(sys.argv.pop(1)), sys.argv.pop(1), sys.argv.pop(1)
class Sender:
    def __del__(self):
        os.kill(os.getpid(), number)
seen = False
def hook(name, arguments):
    global seen
    if seen and name in ("import", "open", "os.rename"):
        Sender()
    seen = seen or name == event and fragment in str(arguments[0])
sys.addaudithook(hook)
from sepset_command import main
main()
"""


@posix_only
@pytest.mark.parametrize(
    ("name", "moment", "words"),
    [
        ("SIGINT", "import numpy", "convert asia out.bif"),
        ("SIGINT", "import pyarrow", "sample asia -o out.csv"),
        ("SIGINT", "open .sepset-", "sample asia -o out.csv.gz"),
        ("SIGTERM", "open .sepset-", "convert asia out.json.gz"),
        ("SIGHUP", "open .sepset-", "batch asia - -o out.csv"),
    ],
)
def test_a_signal_is_never_lost(tmp_path, name, moment, words):
    number = signal.Signals[name]
    done = subprocess.run(
        [sys.executable, "-c", SIGNAL_AT, str(number.value), *moment.split(), *words.split()],
        input=b"xray\nyes\n",
        capture_output=True,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert done.returncode in (128 + number, -number)
    assert done.stderr == b"" and not any(tmp_path.iterdir())


def on_a_terminal(words, until):
    """What a command shows up to a pattern, at which it gets Ctrl-C, and its exit code."""
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    with (
        start(words, stdout=terminal, stderr=terminal, env=environment) as process,
        open(screen, "rb", 0) as tty,
    ):
        os.close(terminal)
        shown = b""
        while not re.search(until, shown):
            shown += tty.read(4096)
        process.send_signal(signal.SIGINT)
        return shown.decode(errors="replace"), process.wait(30)


@posix_only
def test_a_terminal_gets_bars():
    shown, _ = on_a_terminal("query asia smoke", until=b"exact")
    assert f"0.500000     {'█' * 12}\r\n" in shown


@posix_only
def test_long_work_shows_the_time_left_and_stops_at_ctrl_c():
    shown, code = on_a_terminal("query asia -m lw --seconds 60 --threads 1", until=rb"\d:\d\d:\d\d")
    assert "Querying" in shown and code == 130
    assert "\x1b[?25l" not in shown, "the cursor would stay hidden"


def test_a_query_imports_nothing_heavy():
    code = "import sys, sepset.cli; sepset.cli.run(['query', 'asia']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "sepset.display" in modules
    assert not {"pyarrow", "narwhals", "rich", "matplotlib", "sepset.sampling"} & set(modules)


def test_tables_are_written_and_scored_without_loading_pandas(tmp_path):
    code = """import sys, sepset.cli
assert sepset.cli.run("sample asia -o cases.csv".split()) == 0
assert sepset.cli.run("batch asia cases.csv --keep lung -t lung -o scored.csv".split()) == 0
assert "pyarrow" in sys.modules and "pandas" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
