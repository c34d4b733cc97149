"""Files that must be refused: by their cause, with their line, and within limits."""

import gzip
import random
import subprocess
import sys

import pytest
from model_files import SAMPLES, assert_same, load_text, sample_network

import sepset as ss


@pytest.mark.parametrize("format", SAMPLES)
def test_every_truncation_is_a_parse_error(tmp_path, format):
    text = SAMPLES[format].rstrip()
    for length in range(len(text)):
        with pytest.raises(ss.ParseError) as caught:
            load_text(tmp_path, format, text[:length])
        assert 1 <= caught.value.line <= text[:length].count("\n") + 1
        assert caught.value.file == str(tmp_path / f"model.{format}")


@pytest.mark.parametrize("format", SAMPLES)
def test_a_garbled_file_is_refused_or_keeps_its_tables(tmp_path, format):
    generator = random.Random(0)
    for _ in range(400):
        text = bytearray(SAMPLES[format].encode())
        text[generator.randrange(len(text))] = generator.choice(b'(){}<>"|;,x\xff\x00')
        try:
            network = load_text(tmp_path, format, bytes(text))
        except ss.ModelError:
            continue
        assert_same(network, sample_network(), named=False)


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_bad_number_names_its_line(tmp_path, format, newline):
    text = SAMPLES[format].replace("0.55", "0.5x5")
    with pytest.raises(ss.ParseError) as caught:
        load_text(tmp_path, format, text.replace("\n", newline))
    assert caught.value.line == text.partition("0.5x5")[0].count("\n") + 1


@pytest.mark.parametrize("format", SAMPLES)
def test_a_bad_row_names_its_table(tmp_path, format):
    with pytest.raises(ss.ParseError, match=r"sums to 1\.3") as caught:
        load_text(tmp_path, format, SAMPLES[format].replace("0.55", "0.85"))
    assert caught.value.line > 3


@pytest.mark.parametrize(
    ("format", "old", "new", "cause"),
    [
        ("bif", "(a1, b2) 1, 0;", "", r"incomplete.*\(a=a1, b=b2\)"),
        ("bif", "(a1, b2)", "(a1, b1)", "repeats the row"),
        ("bif", "(a1, b2)", "(a1, b3)", "no state 'b3'"),
        ("bif", "discrete [ 2 ] { a0", "continuous [ 2 ] { a0", "continuous"),
        ("bif", "( a ) { table 0.25, 0.75", "( a | c ) { default 0.25, 0.75", "cycle"),
        ("net", "node a", "decision a", "influence diagram"),
        ("net", "node a", "continuous node a", "continuous"),
        ("net", "data = (0.25 0.75);", "model_nodes = (); model_data = (Binomial (1, 0.1));", "equation"),
        ("net", "data = (0.25 0.75);", "", "incomplete"),
        ("dne", "NATURE", "UTILITY", "influence diagram"),
        ("dne", "probs = (0.25, 0.75)", 'equation = "p (a) = 1"', "equation"),
        ("dne", "(); probs = (0.25, 0.75)", "(b); probs = ((0.25, 0.75), (1))", "incomplete"),
        ("dne", "@imposs", "@undef", "incomplete"),
        ("dne", "kind = NATURE", "discrete = FALSE", "continuous"),
        ("dne", "parents = (a, b);", "parents = (a, b); delays = ((0), (1));", "time delay"),
        ("dsc", "default : 1, 0;", "function: max;", "function"),
        ("uai", "BAYES", "MARKOV", "Markov network"),
        ("uai", "1 0\n", "1 1\n", "two tables"),
        ("uai", "0.45 1 0\n", "0.45 0.125 0.87", "cut short"),
        ("xmlbif", "nature", "decision", "influence diagram"),
        ("xmlbif", "0.5 0.25 0.25", "0.5 0.5", "expected 3"),
        ("xmlbif", "<BIF ", '<!DOCTYPE BIF [<!ENTITY e SYSTEM "model.xmlbif">]><BIF ', "ENTITY"),
        ("xmlbif", '<BIF VERSION="0.3">', '<!DOCTYPE BIF SYSTEM "model.dtd"><BIF>&e;', "'&e;'"),
        ("xmlbif", '"1.0"?>', '"1.0" encoding="shift_jis"?>', "declared encoding"),
        ("xdsl", "<nodes>", '<nodes><noisyadder id="n"/>', "noisyadder"),
        ("xdsl", 'id="c">', 'id="c" dynamic="terminal">', "terminal"),
        ("xdsl", 'id="a">', 'id="a" dynamic="plate">', "static node 'c'"),
        ("json", '"version": 1', '"later": {"x": [null]}, "version": 2', "version 2.*upgrade"),
        ("json", '"format": "sepset",', "", "no sepset model"),
        ("json", '"parents"', '"parent"', "key 'parent'"),
        ("json", '"name": "a"', '"name": "a", "name": "b"', "repeated"),
    ],
)
def test_refusal_names_the_cause(tmp_path, format, old, new, cause):
    assert old in SAMPLES[format]
    with pytest.raises(ss.ModelError, match=f": .*{cause}"):
        load_text(tmp_path, format, SAMPLES[format].replace(old, new))


def test_damaged_gzip(tmp_path):
    with pytest.raises(ss.ParseError, match="gzip"):
        load_text(tmp_path, "bif.gz", gzip.compress(SAMPLES["bif"].encode())[:-9])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", ss.ParseError),
        ("2 0 1 1", ss.ParseError),
        ("1 0 -1", ss.ParseError),
        ("2 0 1 0 0", ss.ParseError),
        ("2\n1 0 1\n1 1 2\n", ss.QueryError),
        ("1 0 2", ss.QueryError),
    ],
)
def test_bad_evidence(tmp_path, text, error):
    (tmp_path / "evidence").write_text(text)
    with pytest.raises(error):
        ss.load_evidence(tmp_path / "evidence", sample_network())


CAPPED = """
import resource, sys, sepset as ss
with open("/proc/self/statm") as file:
    used = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (150 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        ss.load(path)
    except ss.ParseError as error:
        print(error.reason)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the process with Linux's limits")
@pytest.mark.measures_memory
def test_limits_hold_under_a_cap_on_memory_and_time(tmp_path):
    names = [f"v{i}" for i in range(70)]
    files = {
        "zipped.bif.gz": gzip.compress(b" " * (1 << 20)) * 2000,
        "table.bif": "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
        + f"probability ( {' '.join(names)} ) {{ default 0.5 0.5; }}",
        "table.uai": "BAYES 3 60000 60000 60000 3 3 0 1 2",
        "states.uai": "BAYES 100000 " + "65536 " * 100000,
        "deep.net": "net { size = " + "(" * 10**6,
        "deep.dne": "bnet x { visual V " + "{" * 10**6,
        "deep.json": "[" * 10**6,
        "deep.xdsl": "<a>" * 10**5 + "</a>" * 10**5,
        "defaults.xdsl": f'<!DOCTYPE a [<!ATTLIST b c CDATA "{"x" * 10**5}">]><a>{"<b/>" * 10**5}</a>',
        "wide.xdsl": "<a>" + "<b/>" * (3 << 20) + "</a>",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with open(tmp_path / "long.bif", "wb") as file:
        file.truncate(1 << 30)
    paths = [tmp_path / name for name in [*files, "long.bif"]]
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, timeout=120)
    assert run.stderr == ""
    assert ["limit" in reason for reason in run.stdout.splitlines()] == [True] * len(paths)
