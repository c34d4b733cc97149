"""Mutated inputs for each parser. Only a result or a typed error may come out, under caps on memory and time.

SEPSET_FUZZ=N runs N times as many cases. Each parser has a process of its own, which a crash or a cap ends;
the input that did it stays in the folder that the failure names.
"""

import contextlib
import gzip
import io
import os
import random
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from model_files import FILES, SAMPLES, WRITTEN, assert_same, sample_network
from mutations import mutate

import sepset as ss
from sepset.cli import run

LENGTH = int(os.environ.get("SEPSET_FUZZ", "1"))
SECONDS_A_CASE, MOST_BYTES = 5, 1 << 30

# What the writers never produce.
DIALECTS = {
    "bif": """network "n" { property x = 1
        probability ( "c" "my a" ) { table 0.1 0.4 0.9 0.6; default 0.5 0.5; (very high) 1 0; } /* 2 */
        variable my a { type discrete[2] { low, very high }; }
        variable "c" { type discrete[2] { "0" "\\"" }; }
        probability ( my a ) { default 1 0; } }""",
    "net": """class c { inputs = ();
        discrete node a { states = ("" ""); subtype = interval; state_values = (0 1 2.5); }
        potential ( a ) { model_nodes = (); model_data = (Binomial (1, 0.1)); data = (0.5 0.5); } }""",
    "dne": """bnet n { visual V { x = (1, 2); }; node note { kind = CONSTANT; comment = "a \\\n b"; };
        node b { statetitles = ("x", "y", "z"); levels = (1, 2, 3); probs = (0.5, 0.25); delays = ((0)); };
        node f { discrete = FALSE; levels = (INFINITY, 5, 0); parents = (b); functable = (0, 5, 4.9); };
        node g { numstates = 2; parents = (b, f); functable = ((#1, #0), (#1, 0), (1, #0)); };
        node h { levels = (4, 7); parents = (g); functable = (7, 4); }; node u { states = (p, q); }; };""",
    "uai": "BAYES\n3\n2 2 1\n3\n1 0   # a\n1 1   # b\n3 0 1 2   # c\n2 0.5 0.5\n2 1 0\n4 1 1 1 1\n",
    "xmlbif": """<?XML VERSION="1.0"?><!DOCTYPE BIF [<!ATTLIST VARIABLE TYPE CDATA "nature">]><BIF><NETWORK>
        <VARIABLE><NAME>a</NAME><TYPE>discrete</TYPE><VALUE>x</VALUE><VALUE>y</VALUE></VARIABLE>
        <VARIABLE><NAME>b</NAME><VALUE>x</VALUE><VALUE><![CDATA[<]]></VALUE></VARIABLE>
        <PROBABILITY><FOR>a</FOR><TABLE>0.5 <!-- c --> 0.5</TABLE></PROBABILITY>
        <PROBABILITY><FOR>b</FOR><GIVEN>a</GIVEN><DEFAULT><TABLE>1 0</TABLE></DEFAULT>
        <ENTRY><VALUE>y</VALUE><TABLE>0.3 0.7</TABLE></ENTRY></PROBABILITY></NETWORK></BIF>""",
    "xdsl": """<?xml version="1.0" encoding="windows-1252"?><smile id="n"><nodes>
        <cpt id="a"><state id="x"/><state id="y"/><probabilities>0.5 0.5</probabilities></cpt>
        <noisymax id="n" dynamic="plate"><state id="yes"/><state id="no"/><parents>a</parents>
        <strengths>1 0</strengths><parameters>0.8 0.2 0 1 0.5 0.5</parameters></noisymax>
        <deterministic id="d" dynamic="plate"><state id="x"/><state id="y"/><parents>a n</parents>
        <resultingstates>x y y y</resultingstates></deterministic></nodes><dynamic>
        <noisymax id="n" order="2"><parents>d</parents><strengths>1 0 0 1</strengths>
        <parameters>0.8 0.2 0 1 0.3 0.7 0 1 0.5 0.5</parameters></noisymax></dynamic>
        <extensions><genie app="aGrUM 1.2.3" name="t"/></extensions></smile>""",
}
CASES = [
    'a,b,note\na0,b1,"x, ""y"""\n,NA,1\n a1 ,B2,\n',
    "title\n\nid;a;c;\n1;a0;c1;\n2;-;c0;\n;;;\n",
    '"a"\t"b"\r\n"a1"\t"b0"\r\n',
    'a, b\na0, "b1"\n',
]
JSON_EVIDENCE = ['{"a": "a0", "b": ["b0", "b2"], "c": {"c0": 0.8, "c1": 1e-1}}', '{"a": ["a0"]}']
FINDINGS = ["a=a0\nb=b0,b2\n", "c=c0:0.8,c1:0.1\nb=b1\n"]


def model_seeds(format):
    texts = [SAMPLES[format].encode(), *([DIALECTS[format].encode()] if format in DIALECTS else [])]
    models = [ss.example("asia"), ss.example("umbrella"), *map(ss.load, sorted(FILES.glob("*.json")))]
    for model in models if format in WRITTEN else []:
        with contextlib.suppress(ss.ModelError):
            model.save("seed", format)
            texts.append(Path("seed").read_bytes())
    return texts


def read_model(path):
    """Whatever loads is a model in earnest: its rows are distributions, and our JSON holds it."""
    model = ss.load(path)
    model.save("copy.json")
    first, second = (m if isinstance(m, ss.Network) else m.unroll(3) for m in (model, ss.load("copy.json")))
    os.remove("copy.json")
    if sum(len(first.states(name)) + len(first.parents(name)) for name in first.variables) < 60:
        assert_same(second, first)
        for table in map(first.table, first.variables):
            assert table.min() >= 0 and np.abs(table.sum(-1) - 1).max() < 1e-9


def read_cases(path):
    network = sample_network()
    assert (
        len(network.query_batch(ss.read_cases(path, network), "c")["c"])
        == ss.score_file(network, path, io.BytesIO(), "c").rows
    )


def query(*options):
    """The command turns a typed error into an exit code, and lets any other through."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        code = run(["query", "network.json", *options])
    assert code in (0, 2, 3, 4) and said.getvalue().count("\n") == (code > 0), said.getvalue()
    if code:
        raise ss.SepsetError


def query_findings(path):
    # An argument cannot hold a zero byte, and the system limits their number.
    lines = path.read_bytes().replace(b"\0", b"").splitlines()[:50_000]
    query(*(f"--evidence={os.fsdecode(line)}" for line in lines))


def query_file(path):
    query("--evidence-file", str(path))


# By the input's name: its seeds, what reads it, and how many cases it gets.
PARSERS = {
    **{f"model.{format}": (None, read_model, 1000) for format in SAMPLES},
    "cases.csv": (CASES, read_cases, 200),
    "evidence.evid": (["2 0 1 1 2\n", "1\n2 0 1 2 0 # c\n", "2\n0 1\n1 2\n"], query_file, 300),
    "evidence.json": (JSON_EVIDENCE, query_file, 300),
    "findings": (FINDINGS, query_findings, 300),
}


def fuzz(name):
    import resource
    import signal

    texts, read, count = PARSERS[name]
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", "UAI has no names")
    sample_network().save("network.json")
    seeds = model_seeds(name.removeprefix("model.")) if texts is None else list(map(str.encode, texts))
    for seed in seeds:
        (path := Path(name)).write_bytes(seed)
        read(path)
    resource.setrlimit(resource.RLIMIT_DATA, (data_bytes() + MOST_BYTES,) * 2)
    chooser, accepted = random.Random(name), 0
    for _ in range(count * LENGTH):
        text = mutate(chooser.choice(seeds), chooser.choice(seeds), chooser)
        if texts is None and chooser.random() < 0.02:
            text = mutate(gzip.compress(text, mtime=0), text, chooser)
        path.unlink()
        path.write_bytes(text)
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_CASE)
        try:
            read(path)
            accepted += 1
        except ss.TooExpensive:
            raise
        except ss.SepsetError:
            pass
        signal.setitimer(signal.ITIMER_PROF, 0)
    print(accepted / (count * LENGTH))


def data_bytes():
    return int(Path("/proc/self/statm").read_text().split()[5]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.skipif(sys.platform != "linux", reason="caps the process with Linux's limits")
@pytest.mark.parametrize("name", PARSERS)
def test_only_a_result_or_a_typed_error_comes_out(tmp_path, name):
    done = subprocess.run([sys.executable, __file__, name], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, f"{tmp_path / name}\n{done.stderr}"
    # Otherwise the cases stop at the first check, or hardly differ from their seeds.
    assert 0.02 < float(done.stdout) < 0.9


if __name__ == "__main__":
    fuzz(sys.argv[1])
