"""Building networks, and what is refused."""

import math
import pickle

import numpy as np
import pytest
from brute_force import RandomModel
from model_files import FILES, assert_same

import sepset as ss

COIN = ss.Node("a", ["h", "t"], [0.5, 0.5])


def child(table, parents=("a",), kind=ss.Node):
    return kind("b", ["no", "yes"], table, parents)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([ss.Node("a", ["h", "t"], np.eye(2), ["b"]), child(np.eye(2))], "cycle: 'a' -> 'b' -> 'a'"),
        ([child(np.eye(2), ["b"])], "cycle"),
        ([COIN, COIN], "'a' is repeated"),
        ([COIN, child(np.eye(2), ["A"])], "unknown parent 'A'; did you mean 'a'"),
        ([COIN, child(np.full((2, 2, 2), 0.5), ["a", "a"])], "repeats the parent"),
        ([ss.Node("a", ["h", "h"], [0.5, 0.5])], "repeats the state 'h'"),
        ([ss.Node("a", [], [])], "0 states"),
        ([COIN, child([0.5, 0.5])], r"shape \(2,\), expected \(2, 2\)"),
        ([COIN, child([[0.5, 0.5], [1]])], "must be numbers"),
        ([COIN, child([[0.5, 0.5], [1.1, -0.1]])], "a=t has the negative entry"),
        ([COIN, child([[0.5, math.nan], [1, 0]])], "a=h has a NaN"),
        ([COIN, child([[0.5, math.inf], [1, 0]])], "sums to inf"),
        ([COIN, child([[0.5, 0.47], [1, 0]])], "sums to 0.97"),
        ([COIN, child({"h": [1, 0]})], r"no row for \('t',\)"),
        ([COIN, child({"h": [1, 0], "t": [1, 0], "x": [1, 0]})], "no state 'x'"),
        ([COIN, child([[10**400, 0], [1, 0]])], "must be numbers"),
        ([COIN, child({"h": [1, 0], "x": [1, 0]})], "no state 'x'"),
        ([COIN, child(["no", "maybe"], kind=ss.Deterministic)], "no state 'maybe'"),
        ([COIN, ss.NoisyOr("b", ["no", "yes"], {("a", "h"): 1.5})], "must be a probability"),
        ([COIN, ss.NoisyMax("b", [0, 1, 2], {("a", "h"): [0.5, 0.5, 0.5]})], "a=h sums to 1.5"),
        ([COIN, child(np.eye(2), [["a"]])], "unknown parent"),
        ([COIN, "b"], "built from nodes"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(nodes, message):
    with pytest.raises(ss.ModelError, match=message):
        ss.Network(nodes)


def test_rows_near_one_are_rescaled_and_keep_their_zeros():
    net = ss.Network([ss.Node("a", ["x", "y", "z"], [0.49, 0, 0.49]), ss.Node("b", ["x", "y"], [0.51, 0.51])])
    assert (net.table("a").tolist(), net.table("b").tolist()) == ([0.5, 0, 0.5], [0.5, 0.5])


@pytest.mark.parametrize("place", [0, 7, 12, 18])
def test_every_entry_of_a_wide_row_is_checked(place):
    def build(entry):
        row = np.insert(np.full(18, 1 / 18), place, entry)
        return ss.Network([ss.Node("b", range(19), [row, row[::-1]], ["a"]), COIN])

    assert not np.signbit(build(-0.0).table("b")).any()
    assert build(0.001).table("b").sum(axis=1) == pytest.approx([1, 1], abs=1e-15)
    for entry, message in (-1e-300, "negative"), (math.nan, "NaN"), (0.5, "sums to 1.5"):
        with pytest.raises(ss.ModelError, match=message):
            build(entry)


def test_dict_rows_are_placed_by_their_labels():
    rows = {
        ("t", "no"): [0.3, 0.7],
        ("h", "yes"): [0.2, 0.8],
        ("h", "no"): [0.1, 0.9],
        ("t", "yes"): [0.4, 0.6],
    }
    net = ss.Network([ss.Node("c", [0, 1], rows, ["a", "b"]), child(np.eye(2)), COIN])
    assert net.variables == ["c", "b", "a"]
    assert net.table("c")[..., 0].tolist() == [[0.1, 0.2], [0.3, 0.4]]


def test_labelled_tables_are_read_by_label():
    pd = pytest.importorskip("pandas")
    expected = [[0.9, 0.1], [0.2, 0.8]]
    rows = [{"yes": 0.1, "no": 0.9}, {"yes": 0.8, "no": 0.2}]
    for table in (rows, pd.DataFrame(rows), pd.DataFrame(rows[::-1], ["t", "h"]), pd.DataFrame(expected)):
        assert ss.Network([COIN, child(table)]).table("b").tolist() == expected
    marginal = ss.Network([ss.Node("b", ["yes", "no"], [0.1, 0.9])]).query()["b"]
    for prior in (rows[0], pd.Series(rows[0]), pd.DataFrame(rows[:1]), marginal):
        assert ss.Network([child(prior, None)]).table("b").tolist() == pytest.approx(expected[0])
    index = pd.MultiIndex.from_product([["yes", "no"], ["h", "t"]], names=["b", "a"])
    outcomes = ss.Deterministic("c", [0, 1], pd.Series([0, 1, 0, 0], index), ["a", "b"])
    assert ss.Network([COIN, child(expected), outcomes]).table("c")[..., 1].tolist() == [[0, 0], [0, 1]]
    with pytest.raises(ss.ModelError, match="no state 'maybe'"):
        ss.Network([child(pd.Series({"maybe": 0.5, "no": 0.5}), ())])


def test_a_network_does_not_change_with_the_arrays_it_was_built_from():
    table = np.eye(2)
    net = ss.Network([COIN, child(table)])
    table[:] = 0.5
    assert net.table("b").tolist() == [[1, 0], [0, 1]]


def test_more_states_than_a_byte_holds():
    states = list(range(300))
    net = ss.Network(
        [ss.Node("a", states, np.full(300, 1 / 300)), ss.Deterministic("b", states, states[::-1], "a")]
    )
    assert net.query(evidence={"a": 2})["b"][297] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(20))
def test_tables_of_every_kind_multiply_to_the_joint(seed):
    model = RandomModel(seed, compact=0.8)
    net = ss.Network(map(model.net.node, model.net.variables))
    operands = [x for v in net.variables for x in (net.table(v), [int(n[1:]) for n in (*net.parents(v), v)])]
    np.testing.assert_allclose(np.einsum(*operands, range(len(net))), model.joint, rtol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_a_pickle_keeps_every_kind_of_node(seed):
    net = RandomModel(seed, compact=0.8).net
    copy = pickle.loads(pickle.dumps(net))
    assert_same(copy, net)
    assert [type(copy.node(v)) for v in copy.variables] == [type(net.node(v)) for v in net.variables]


@pytest.mark.parametrize("layout", ["json", "packed"])
def test_kept_pickles(layout):
    """Never write these again: each holds a network, a tracker that has seen x=a, and a posterior."""
    pytest.importorskip("numpy", minversion="2", reason="NumPy 1 cannot read the arrays that NumPy 2 pickled")
    net, tracker, posterior = pickle.loads((FILES / f"{layout}_layout.pickle").read_bytes())
    assert_same(net, ss.load(FILES / "version1_static.json"))
    assert isinstance(net.node("only flu"), ss.Deterministic) and isinstance(net.node("cough"), ss.NoisyMax)
    assert_same(tracker.model.unroll(4), ss.load(FILES / "version1_dynamic.json").unroll(4))
    assert tracker.update({})["mode"]["on"] == pytest.approx(0.025 / (0.025 + 0.15))
    assert np.asarray(posterior["cold"]) == pytest.approx(np.asarray(net.query()["cold"]))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol(protocol):
    for model in (ss.example("asia"), ss.example("umbrella")):
        assert repr(pickle.loads(pickle.dumps(model, protocol))) == repr(model)


def test_a_pickle_from_a_later_release_is_refused():
    with pytest.raises(ss.ModelError, match="later release"):
        pickle.loads(pickle.dumps(ss.example("asia")).replace(b"\x01\xe7\x95\x5e", b"\x00\xe7\x95\x5e"))


def test_the_structure_of_asia():
    net = ss.example("asia")
    assert net.parents("either") == ["lung", "tub"]
    assert net.children("either") == ["xray", "dysp"]
    assert set(net.markov_blanket("either")) == {"lung", "tub", "xray", "dysp", "bronc"}
    assert net.query(evidence={"xray": "yes", "dysp": "yes"})["either"]["yes"] == pytest.approx(
        0.7287, abs=1e-4
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"targets": ["smok"]}, "unknown variable 'smok'; did you mean 'smoke'"),
        ({"evidence": {"XRay": "yes"}}, "did you mean 'xray'"),
        (
            {"evidence": {"xray": "Yes"}},
            r"'xray' has no state 'Yes'; did you mean 'yes'\? Choices: 'yes', 'no'",
        ),
        ({"evidence": {"xray": set()}}, "empty"),
        ({"evidence": {"xray": "\udcff"}}, "not valid Unicode"),
        ({"targets": ["\udcff"]}, "not valid Unicode"),
        ({"evidence": {"xray": None}}, "must be a state"),
        ({"evidence": {"xray": {"yes": 0.8, "no": 0.1}}}, "Likelihood"),
        ({"evidence": {"xray": ss.Likelihood({"yes": 0.8})}}, "needs a weight for 'no'"),
        ({"evidence": ["xray"]}, "evidence is a dict"),
        ({"targets": {"xray": "yes"}}, "not a dict"),
        ({"method": "exact"}, "method object"),
        ({"threads": 0}, "threads"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(arguments, message):
    with pytest.raises(ss.QueryError, match=message):
        ss.example("asia").query(**arguments)
