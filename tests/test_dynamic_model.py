"""Building dynamic networks, and the tables that go in and come out."""

import pickle
import signal

import numpy as np
import pytest
from dynamic_reference import RandomDynamic, assert_beliefs

import sepset as ss

STAY = [[0.9, 0.1], [0.2, 0.8]]


def root(name, states="ab"):
    return ss.Node(name, list(states), np.ones(len(states)) / len(states))


def child(name, parent):
    return ss.Node(name, ["a", "b"], STAY, [parent])


@pytest.mark.parametrize("seed", range(6))
def test_a_model_survives_pickling_and_rebuilding(seed):
    model = RandomDynamic(seed, lags=1 + seed % 3, statics=seed % 3)
    dbn, unrolled = model.dbn, model.dbn.unroll(5)
    for twin in (pickle.loads(pickle.dumps(dbn)), ss.DynamicNetwork(dbn.initial, dbn.transition, dbn.static)):
        other = twin.unroll(5)
        assert other.variables == unrolled.variables
        for name in other.variables:
            assert other.parents(name) == unrolled.parents(name)
            np.testing.assert_array_equal(other.table(name), unrolled.table(name))


def test_unrolling_names_the_steps():
    initial = [[root("x"), root("y")], [child("y", "c"), child("x", ss.Previous("x"))]]
    dbn = ss.DynamicNetwork(initial, [child("x", ss.Previous("x", lag=2)), child("y", "x")], [root("c")])
    network = dbn.unroll(3)
    assert (dbn.variables, dbn.passed) == (["x", "y", "c"], ["x", "c"])
    assert network.variables == ["x[0]", "y[0]", "x[1]", "y[1]", "x[2]", "y[2]", "c"]
    assert list(map(network.parents, network.variables)) == [[], [], ["x[0]"], ["c"], ["x[0]"], ["x[2]"], []]
    with pytest.raises(ss.TooExpensive):
        dbn.unroll(10**12)


@pytest.mark.parametrize(
    ("initial", "transition", "static", "message"),
    [
        ([root("x", "abc")], [root("x")], [], r"slice 0: node 'x' has the states \['a', 'b', 'c'\], but"),
        ([root("x", "ba")], [root("x")], [], "node 'x' has the states"),
        ([root("x")], [root("x"), root("y")], [], "node 'y' is missing"),
        ([root("x"), root("y")], [root("x")], [], "node 'y' is not in the transition"),
        (
            [root("x")],
            [child("x", ss.Previous("z"))],
            [],
            r"node 'x' has the parent 'z\[t-1\]', but no slice",
        ),
        (
            [root("x")],
            [child("x", ss.Previous("x", 2))],
            [],
            r"node 'x' has the parent 'x\[t-2\]'.* initial slices",
        ),
        ([child("x", ss.Previous("x"))], [root("x")], [], "initial slice 0: node 'x' has the parent"),
        ([root("x")], [child("x", ss.Previous("c"))], [root("c")], "'c' is static"),
        ([root("x")], [root("x")], [child("c", "x")], "static node 'c' has the parent 'x'"),
        ([root("x")], [root("x")], [root("x")], "'x' is repeated"),
        ([root("x")], [child("x", "x")], [], "cycle"),
        ([root("x")], [child("x", "w")], [], "transition: node 'x' has the unknown parent 'w'"),
        ([root("x")], [root("x"), root("x[t-1]")], [], "kept for an earlier slice"),
        ([root("x")], [], [], "at least one node"),
        (root("x"), [root("x")], [], "list of nodes"),
        ([root("x")], ["x"], [], "must hold nodes"),
    ],
)
def test_a_bad_model_is_refused_by_name(initial, transition, static, message):
    with pytest.raises(ss.ModelError, match=message):
        ss.DynamicNetwork(initial, transition, static)


@pytest.mark.parametrize("lag", [0, -1, 1.5, "1"])
def test_a_lag_is_a_positive_whole_number(lag):
    with pytest.raises(ss.ModelError, match="lag of 'x'"):
        ss.Previous("x", lag)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_frames_go_in_and_come_out(library):
    module = pytest.importorskip(library)
    build = module.table if library == "pyarrow" else module.DataFrame
    dbn, cells = ss.example("umbrella"), ["yes", None, "no", "yes", "no"]
    frame = build({"umbrella": cells, "city": ["b", "a", "b", "a", "b"]})
    result, expected = dbn.smooth(frame, "rain"), dbn.smooth([{"umbrella": cell} for cell in cells])
    assert_beliefs(result, expected, expected.log_evidence)
    assert (result.variables, result.states, result.steps) == (("rain",), {"rain": ("yes", "no")}, 5)
    assert type(result.to_frame()) is type(frame)
    np.testing.assert_array_equal(result.to_frame()["rain=no"], result["rain"][:, 1])
    assert np.asarray(dbn.viterbi(frame).to_frame()["rain"]).tolist() == dbn.viterbi(frame).states["rain"]

    cities, alone = dbn.filter_batch(frame, by="city"), dbn.filter([{}, {"umbrella": "yes"}])
    assert_beliefs(cities["a"], alone, alone.log_evidence)
    assert np.asarray(cities.to_frame()["sequence"]).tolist() == ["b", "b", "b", "a", "a"]
    assert np.asarray(cities.to_frame()["step"]).tolist() == [0, 1, 2, 0, 1]


def test_sequences_of_every_form_go_in_one_call():
    pandas = pytest.importorskip("pandas")
    dbn = ss.example("umbrella")
    soft = [ss.Likelihood({"yes": weight, "no": 1}) for weight in (2, 3, 4)]
    sequences = {
        "first": [{"umbrella": soft[0]}, {"rain": "no"}],
        "second": pandas.DataFrame({"umbrella": [soft[1], "no", soft[2]]}),
        "none": [],
    }
    for key, result in dbn.smooth_batch(sequences).items():
        alone = dbn.smooth(sequences[key])
        assert_beliefs(result, alone, alone.log_evidence)
    drawn = dbn.sample(4, 3, seed=0)
    paths = dbn.viterbi_batch(drawn.to_pandas(), by="sequence")
    assert paths[2]["rain"] == drawn["rain"][8:].tolist()


def test_a_pandas_index_is_kept():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"umbrella": ["yes", "no"]}, index=["mon", "tue"])
    dbn = ss.example("umbrella")
    assert list(dbn.filter(frame).to_frame().index) == ["mon", "tue"]
    assert len(dbn.predict(frame, 3).to_frame()) == 3


def test_no_observations_give_no_steps():
    dbn = ss.example("umbrella")
    for method in (ss.Exact(), ss.BoyenKoller(), ss.ParticleFilter()):
        result = dbn.filter([], method=method)
        assert (result["rain"].shape, result.log_evidence) == ((0, 2), 0)
    assert (dbn.viterbi([])["rain"], len(dbn.smooth_batch([])), len(dbn.sample(0))) == ([], 0, 0)
    assert dbn.predict([])["umbrella"][0] == pytest.approx([0.55, 0.45])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda dbn: dbn.filter([{}, {"umbrella": "maybe"}]), "row 1.*no state 'maybe'"),
        (lambda dbn: dbn.filter([{"umbrela": "yes"}]), "did you mean 'umbrella'"),
        (lambda dbn: dbn.filter([{}], ["snow"]), "unknown variable 'snow'"),
        (lambda dbn: dbn.filter([{}], ["rain"])["umbrella"], "no variable 'umbrella'"),
        (lambda dbn: dbn.filter_batch([[{}], [{"rain": 3}]]), "sequence 1: row 0"),
        (lambda dbn: dbn.filter_batch([{"rain": "no"}], by="id"), "'id', which is no column"),
        (lambda dbn: dbn.filter_batch([{"rain": "no", "id": 1}, {"rain": "no"}], by="id"), "missing"),
        (lambda dbn: dbn.predict([], 0), "steps"),
    ],
)
def test_a_bad_query_is_refused_by_name(call, message):
    with pytest.raises(ss.QueryError, match=message):
        call(ss.example("umbrella"))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_unrolling_stops_at_a_signal():
    def stop(*_):
        raise KeyboardInterrupt

    model, usual = ss.example("umbrella"), signal.signal(signal.SIGVTALRM, stop)
    unrolled = []
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        with pytest.raises(KeyboardInterrupt):
            # No bytecode runs between the call and the append, so a late signal would leave a result here.
            unrolled.extend(map(model._core.unroll, [10**6]))
    finally:
        signal.signal(signal.SIGVTALRM, usual)
    assert not unrolled
