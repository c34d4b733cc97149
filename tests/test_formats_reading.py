"""Files that must be read right."""

import gzip
import json

import numpy as np
import pytest
from model_files import C_TABLE, FILES, SAMPLES, assert_same, load_text, sample_network
from shared_data import DATA

import sepset as ss

ANSWERS = sorted(DATA.glob("formats/*/*.json")) if DATA else []
CAUSES = {
    "incomplete": "incomplete",
    "influence diagram": "influence diagram",
    "fragment": "fragment",
    "continuous": "continuous",
    "temporal clone": "temporal clone",
    "MARKOV": "Markov network",
    "not conditional": "not conditional distributions",
}


def assert_marginal(network, name, expected):
    assert network.states(name) == list(expected)
    assert np.asarray(network.query([name])[name]) == pytest.approx(list(expected.values()), abs=1e-6)


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda path: path.stem)
def test_real_file(answer):
    expected = json.loads(answer.read_bytes())
    if "refuse" in expected:
        cause = next(ours for theirs, ours in CAUSES.items() if theirs in expected["refuse"])
        with pytest.raises(ss.ModelError, match=f": .*{cause}"):
            ss.load(answer.with_suffix(""))
        return
    network = ss.load(answer.with_suffix(""))
    assert sorted(network.variables) == sorted(expected["marginals"])
    slices = expected.get("slices", {})
    if slices:
        network = network.unroll(max(map(len, slices.values())))
    for name, marginal in expected["marginals"].items():
        assert_marginal(network, f"{name}[0]" if name in slices else name, marginal)
    for name, marginals in slices.items():
        for step, marginal in enumerate(marginals):
            assert_marginal(network, f"{name}[{step}]", marginal)


RESAVED = {
    "as it is": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \t\n\n")).encode(),
    "no final line break": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("way", RESAVED)
def test_resaved_file(tmp_path, format, way):
    network = load_text(tmp_path, format, RESAVED[way](SAMPLES[format]))
    assert_same(network, sample_network(), named=format != "uai")
    assert network.title == ("" if format == "uai" else "demo")


@pytest.mark.parametrize("format", SAMPLES)
def test_format_comes_from_extension_or_argument(tmp_path, format):
    zipped = gzip.compress(SAMPLES[format].encode())
    assert len(load_text(tmp_path, f"{format.upper()}.GZ", zipped)) == 3
    with pytest.raises(ss.ModelError, match="extension"):
        load_text(tmp_path, "txt", zipped)
    assert len(ss.load(tmp_path / "model.txt", format=format.title())) == 3


@pytest.mark.parametrize("format", [format for format in SAMPLES if format != "uai"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encodings_need_their_name(tmp_path, format, encoding):
    data = SAMPLES[format].replace("c0", "não").encode(encoding)
    assert load_text(tmp_path, format, data, encoding=encoding).states("c") == ["não", "c1"]
    if encoding == "cp1252" or format not in ("xmlbif", "xdsl"):
        with pytest.raises(ss.ParseError, match=r"encoding|UTF-8"):
            load_text(tmp_path, format, data)


def test_numbers_are_correctly_rounded(tmp_path):
    generator = np.random.default_rng(0)
    texts = [f"{x:.{1 + i % 19}{'fe'[i % 7 == 0]}}" for i, x in enumerate(generator.random(3000) * 0.9)]
    rows = " ".join(f"{text} {1 - float(text)!r}" for text in texts)
    text = f"BAYES 2 3000 2 2 1 0 2 0 1 3000 1 {'0 ' * 2999} 6000 {rows}\n"
    assert load_text(tmp_path, "uai", text).table("1")[:, 0].tolist() == list(map(float, texts))


def test_bif_table_is_child_slowest_and_rows_override_it(tmp_path):
    head = SAMPLES["bif"].partition("probability ( c")[0]
    whole = " ".join(map(str, np.moveaxis(C_TABLE, -1, 0).ravel())).replace("1.0", "0.7")
    block = f'probability ( "c" "a" "b" ) {{ (a1 b2) 1 0; default 0.5 0.5; table {whole}; }}\n'
    assert_same(load_text(tmp_path, "bif", block + head), sample_network())


def test_bif_property_without_its_semicolon_swallows_no_variable(tmp_path):
    text = SAMPLES["bif"].replace("network demo { }", "network demo { property author = me") + "}"
    assert_same(load_text(tmp_path, "bif", text), sample_network())


def test_bif_names_may_hold_blanks(tmp_path):
    text = SAMPLES["bif"].replace("b1", "very high").replace(" a ", " my a ").replace(" a,", " my a,")
    network = load_text(tmp_path, "bif", text)
    assert network.parents("c") == ["my a", "b"]
    assert network.states("b") == ["b0", "very high", "b2"]
    assert np.array_equal(network.table("c"), C_TABLE)


def test_xmlbif_02_rows_and_default(tmp_path):
    head = SAMPLES["xmlbif"].partition("<DEFINITION><FOR>c")[0]
    block = """<PROBABILITY><FOR>c</FOR><GIVEN>a</GIVEN><GIVEN>b</GIVEN>
        <DEFAULT><TABLE>1 0</TABLE></DEFAULT>
        <ENTRY><VALUE>a0</VALUE><VALUE>b2</VALUE><TABLE>0.3 0.7</TABLE></ENTRY>
        </PROBABILITY></NETWORK></BIF>"""
    assert load_text(tmp_path, "bif", head + block).table("c")[..., 0].tolist() == [[1, 1, 0.3], [1, 1, 1]]


def test_xdsl_strengths_give_the_state_at_each_rank(tmp_path):
    node = """<noisymax id="n"><state id="yes"/><state id="no"/><parents>b</parents>
        <strengths>1 2 0</strengths>
        <parameters>0.8 0.2 0.4 0.6 0 1 0.5 0.5</parameters></noisymax></nodes>"""
    network = load_text(tmp_path, "xdsl", SAMPLES["xdsl"].replace("</nodes>", node))
    assert isinstance(network.node("n"), ss.NoisyMax)
    assert network.table("n")[:, 1] == pytest.approx([0.5, 0.1, 0.3])


def test_xdsl_table_of_order_two_serves_from_slice_two(tmp_path):
    later = '<cpt id="c" order="2"><parents>c</parents><probabilities>' + "1 0 0 1 " * 6
    text = SAMPLES["xdsl"].replace('id="c">', 'id="c" dynamic="plate">')
    text = text.replace("</nodes>", f"</nodes><dynamic>{later}</probabilities></cpt></dynamic>")
    unrolled = load_text(tmp_path, "xdsl", text).unroll(4)
    assert np.array_equal(unrolled.table("c[1]"), C_TABLE)
    assert unrolled.parents("c[3]") == ["a", "b", "c[1]"]


def test_dne_function_tables_and_levels(tmp_path):
    nodes = """bnet demo {
        node note { kind = CONSTANT; };
        node f { discrete = FALSE; levels = (INFINITY, 5, 0); parents = (b); functable = (0, 5, 4.9); };
        node g { numstates = 2; parents = (b); functable = (#1, #0, #1); };"""
    network = load_text(tmp_path, "dne", SAMPLES["dne"].replace("bnet demo {", nodes))
    assert network.states("f") == ["INFINITY to 5", "5 to 0"]
    assert network.table("f").argmax(1).tolist() == network.table("g").argmax(1).tolist() == [1, 0, 1]
    assert "note" not in network


def test_net_states_without_labels(tmp_path):
    text = SAMPLES["net"].replace('("a0" "a1");', '("" ""); subtype = interval; state_values = (0 1 2.5);')
    assert load_text(tmp_path, "net", text).states("a") == ["0 to 1", "1 to 2.5"]


def test_kept_version_1_files():
    network = ss.load(FILES / "version1_static.json")
    assert network.variables == ["fièvre", "flu", "cold", "only flu", "cough"]
    assert network.table("cold").tolist() == [[0.5, 0.5], [0.875, 0.125]]
    assert network.table("only flu")[..., 1].tolist() == [[0, 0], [1, 0]]
    assert network.table("fièvre")[1, 1] == pytest.approx([0.108, 0.392, 0.5])
    assert network.table("cough")[:, 0] == pytest.approx([0.5, 0.9])
    unrolled = ss.load(FILES / "version1_dynamic.json").unroll(3)
    assert [unrolled.parents(f"x[{step}]") for step in range(3)] == [["mode"], ["x[0]"], ["x[0]", "x[1]"]]
    assert unrolled.table("x[2]")[..., 0].tolist() == [[0.1, 0.2], [0.3, 0.4]]


@pytest.mark.parametrize(
    ("text", "case", "expected"),
    [
        ("0", None, {}),
        ("1\n0\n", None, {}),
        ("2 0 1 1 2", None, {"0": "1", "1": "2"}),
        ("2\n0 1\n1 2\n", None, {"0": "1", "1": "2"}),
        ("1\n2 0 1 1 2\n", None, {"0": "1", "1": "2"}),
        ("2\n1 0 1\n1 1 2\n", 1, {"1": "2"}),
        ("2\n1 0 1\n0\n", 0, {"0": "1"}),
    ],
)
def test_uai_evidence(tmp_path, text, case, expected):
    (path := tmp_path / "model.uai.evid").write_text(text)
    assert ss.load_evidence(path, case=case) == expected
    named = {"ab"[int(variable)]: "ab"[int(variable)] + state for variable, state in expected.items()}
    assert ss.load_evidence(path, sample_network(), case=case) == named
