"""Round trips through each writer, and through pgmpy and pyAgrum."""

import errno
import os
import random

import numpy as np
import pytest
from model_files import FILES, WRITTEN, assert_same, sample_network
from shared_data import NETWORKS, network_path

import sepset as ss

pytestmark = pytest.mark.filterwarnings("ignore:UAI has no names")

PLAIN = ["x", "Y_1", "table", "default", "node", "property", "variable", "potential", "data", "net", "type"]
AWKWARD = [
    *(
        'say "hi"',
        "it's",
        "a,b",
        "two words",
        " edge ",
        "<5",
        ">=7.5",
        "não",
        "名前",
        "a;b",
        "(x)",
        "{y}",
        "a|b",
    ),
    *(
        "100%",
        "//",
        "/*",
        "a/",
        "#",
        "back\\slash",
        "end\\",
        "\\n",
        "line\nbreak",
        "a\rb",
        "tab\t",
        "&amp;",
        "]]>",
    ),
    *("1", "0.5", "nul\0", "\x1a", "[2]", "=", "😀", "\ufeff", "\xa0"),
]


def round_trip(network, folder, extension):
    network.save(folder / f"model.{extension}")
    return ss.load(folder / f"model.{extension}")


@pytest.mark.parametrize("name", NETWORKS)
def test_real_network(data, tmp_path, name):
    network = ss.load(network_path(data, name))
    for format in WRITTEN:
        assert_same(round_trip(network, tmp_path, format), network, named=format != "uai")


def random_network(seed):
    chooser, generator = random.Random(seed), np.random.default_rng(seed)
    nodes = []
    for name in chooser.sample(PLAIN + AWKWARD * (seed % 2), 4):
        states = chooser.sample([*PLAIN, *AWKWARD, ""], chooser.randint(1, 3))
        parents = chooser.sample(nodes, chooser.randint(0, len(nodes)))
        shape, names = [len(parent.states) for parent in parents], [parent.name for parent in parents]
        if chooser.random() < 0.3:
            outcomes = np.array(states, dtype=object)[generator.integers(len(states), size=shape)]
            nodes.append(ss.Deterministic(name, states, outcomes, names))
        else:
            nodes.append(ss.Node(name, states, generator.dirichlet([0.1] * len(states), shape), names))
    chooser.shuffle(nodes)
    return ss.Network(nodes, chooser.choice([*PLAIN, *AWKWARD, ""]))


@pytest.mark.parametrize("format", WRITTEN)
def test_awkward_names_survive_or_are_refused_by_name(tmp_path, format):
    refused = 0
    for seed in range(300):
        network = random_network(seed)
        try:
            network.save(tmp_path / "model", format)
        except ss.ModelError as error:
            assert "cannot hold the" in str(error)
            refused += 1
            continue
        found = ss.load(tmp_path / "model", format)
        assert_same(found, network, named=format != "uai")
        assert format == "uai" or found.title == network.title
    assert refused <= (0 if format in ("json", "uai") else 220)


def test_refusal_names_the_name(tmp_path):
    network = ss.Network([ss.Node("two words", ["a"], [1])])
    for format in ("net", "xdsl"):
        with pytest.raises(ss.ModelError, match="'two words'"):
            network.save(tmp_path / f"model.{format}")
    assert os.listdir(tmp_path) == []


def test_uai_says_that_it_numbers_the_names(tmp_path):
    with pytest.warns(UserWarning, match="positions"):
        sample_network().save(tmp_path / "model.uai")


@pytest.mark.parametrize("extension", ["json", "JSON.gz", "bif", "xmlbif"])
def test_compact_nodes(tmp_path, extension):
    network = ss.load(FILES / "version1_static.json")
    found = round_trip(network, tmp_path, extension)
    assert_same(found, network, tolerance=1e-15)
    if "json" in extension.lower():
        assert [type(found.node(v)) for v in found.variables] == [
            type(network.node(v)) for v in found.variables
        ]


def test_many_causes_stay_compact_or_are_refused(tmp_path):
    causes = [ss.Node(f"c{i}", ["off", "on", "high"], [0.5, 0.25, 0.25]) for i in range(50)]
    effects = {(cause.name, "on"): [i / 64, 1 - i / 64] for i, cause in enumerate(causes)}
    network = ss.Network([*causes, ss.NoisyMax("e", ["yes", "no"], effects, strongest_first=True)])
    for format in ("json", "xdsl"):
        found = round_trip(network, tmp_path, format).node("e")
        assert {key: list(row) for key, row in found.causes.items() if key[1] == "on"} == effects
    for format in ("bif", "net", "uai", "xmlbif"):
        with pytest.raises(ss.ModelError, match=r"'e'.*limit"):
            network.save(tmp_path / f"model.{format}")


def test_no_file_is_written_that_could_not_be_read(tmp_path):
    states, prior = list(map(str, range(65536))), np.eye(1, 65536)[0]
    network = ss.Network(ss.Node(f"v{i}", states, prior) for i in range(65))
    for format in ("uai", "xmlbif", "xdsl"):
        with pytest.raises(ss.ModelError, match="limit"):
            network.save(tmp_path / f"model.{format}")
    assert os.listdir(tmp_path) == []


def test_dynamic_networks(tmp_path):
    lagged = ss.load(FILES / "version1_dynamic.json")
    assert_same(round_trip(lagged, tmp_path, "json").unroll(4), lagged.unroll(4))
    for format in ("xdsl", "bif"):
        with pytest.raises(ss.ModelError, match="dynamic network"):
            lagged.save(tmp_path / f"model.{format}")

    a, b, c = map(sample_network().node, "abc")
    table = np.random.default_rng(0).dirichlet([1, 1], (2, 3, 2))
    later = ss.Node("c", c.states, table, [ss.Previous("c"), "b", "a"])
    found = round_trip(ss.DynamicNetwork([b, c], [b, later], [a]), tmp_path, "xdsl").unroll(3)
    assert found.parents("c[2]") == ["a", "b[2]", "c[1]"]
    assert np.array_equal(found.table("c[2]"), table.transpose(2, 1, 0, 3))
    with pytest.raises(ss.ModelError, match="'a'"):
        ss.DynamicNetwork([a], [ss.Node("a", a.states, [1, 0])]).save(tmp_path / "model.xdsl")


def test_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "model.bif").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        sample_network().save(path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["model.bif"])


def test_pgmpy(tmp_path):
    readers = pytest.importorskip("pgmpy.readwrite")
    network = sample_network()
    converted = network.to_pgmpy()
    assert converted.check_model()
    assert converted.get_cpds("c").get_value(a="a1", b="b1", c="c0") == 0.55
    converted.get_cpds("b").state_names["b"] = ["b2", "b1", "b0"]
    assert np.array_equal(ss.from_pgmpy(converted).table("c"), network.table("c")[:, ::-1])
    for format in ("BIF", "XMLBIF", "NET", "XDSL"):
        network.save(path := str(tmp_path / f"model.{format}"))
        assert_same(ss.from_pgmpy(getattr(readers, f"{format}Reader")(path).get_model()), network)
    converted.add_node("bare")
    with pytest.raises(ss.ModelError, match="'bare'"):
        ss.from_pgmpy(converted)


def test_pyagrum(tmp_path):
    pyagrum = pytest.importorskip("pyagrum")
    network = sample_network()
    converted = network.to_pyagrum()
    assert converted.cpt("c")[{"a": "a1", "b": "b1", "c": "c0"}] == 0.55
    assert_same(ss.from_pyagrum(converted), network)
    for format in ("bif", "bifxml", "net"):
        network.save(path := str(tmp_path / f"model.{format}"))
        loaded = pyagrum.loadBN(path)
        assert loaded.cpt("c")[{"a": "a0", "b": "b2", "c": "c0"}] == pytest.approx(0.3)
    with pytest.raises(ss.ModelError, match="InfluenceDiagram"):
        ss.from_pyagrum(pyagrum.InfluenceDiagram())


@pytest.mark.parametrize("format", ["bif", "bifxml", "net", "xdsl", "uai"])
def test_files_that_pyagrum_writes(tmp_path, format):
    pyagrum = pytest.importorskip("pyagrum")
    pyagrum.saveBN(sample_network().to_pyagrum(), str(tmp_path / f"model.{format}"))
    found = ss.load(tmp_path / f"model.{format}")
    child = "2" if format == "uai" else "c"
    axes = np.argsort(found.parents(child))
    assert found.table(child).transpose(*axes, 2) == pytest.approx(sample_network().table("c"))


def test_pyagrum_noisy_or():
    pyagrum = pytest.importorskip("pyagrum")
    source = pyagrum.BayesNet()
    cause = source.add("cause", 2)
    source.cpt(cause).fillWith([0.5, 0.5])
    source.addWeightedArc(cause, source.addNoisyORNet(pyagrum.LabelizedVariable("effect", "", 2), 0.1), 0.7)
    assert ss.from_pyagrum(source).table("effect")[:, 0] == pytest.approx([0.9, 0.27])
