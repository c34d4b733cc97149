import pickle

import numpy as np
import pyarrow as pa
import pytest

import sepset as ss
from sepset.batch.columns import encode_frame
from sepset.batch.frames import read_frame

STATES = {"smoke": ["yes", "no"], "grade": ["2", "1", "0"], "alarm": ["TRUE", "FALSE"]}
CELLS = ["no", None, "yes", "yes", None, "no", None, None, "no", "yes", None]
CODES = [{"yes": 0, "no": 1, None: -1}[cell] for cell in CELLS]


def encode_cases(cases, states, **options):
    return encode_frame(read_frame(cases), states, **options)


def codes(frame, **options):
    columns = encode_cases(frame, STATES, **options).columns
    return {list(STATES)[column.variable]: column.codes.tolist() for column in columns}


@pytest.mark.parametrize("dtype", [object, "category", "string", "string[python]", None])
def test_pandas_columns(dtype):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"id": range(len(CELLS)), "smoke": pd.Series(CELLS, dtype=dtype)})
    assert codes(frame) == {"smoke": CODES}
    assert codes(frame.iloc[9:0:-2]) == {"smoke": CODES[9:0:-2]}
    assert codes(pd.concat([frame] * 10).iloc[::-2]) == {"smoke": (CODES * 10)[::-2]}


@pytest.mark.parametrize("repeats", [1, 50])
@pytest.mark.parametrize(
    "dtype", ["float32", "Int8", "Float64", "int64[pyarrow]", "Sparse[float]", "category"]
)
def test_pandas_numbers_in_short_and_long_columns(dtype, repeats):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"grade": [0, None, 2] * repeats}).astype(dtype)
    assert codes(frame) == {"grade": [2, -1, 0] * repeats}
    frame.columns = pd.MultiIndex.from_tuples([("a", "b")])
    assert read_frame(frame).names == ["('a', 'b')"]


def test_polars_columns():
    pl = pytest.importorskip("polars")
    for dtype in (pl.String, pl.Categorical, pl.Enum(["unused", "no", "yes"]), pl.Object):
        frame = pl.DataFrame({"smoke": pl.Series(CELLS, dtype=dtype)})
        assert codes(frame[3:]) == {"smoke": CODES[3:]}
        assert codes(frame.lazy()) == {"smoke": CODES}


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), "int8", "uint16", "int64"])
def test_arrow_slices_and_chunks(kind):
    kind = pa.dictionary(kind, pa.string()) if isinstance(kind, str) else kind
    chunks = [pa.array(CELLS).cast(kind)[3:], pa.array(CELLS).cast(kind)[:0], pa.array(CELLS[2:]).cast(kind)]
    assert codes(pa.table({"smoke": pa.chunked_array(chunks)})) == {"smoke": CODES[3:] + CODES[2:]}
    assert codes(pa.record_batch({"smoke": chunks[0]})) == {"smoke": CODES[3:]}


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_strings_of_every_length_that_differ_in_one_byte(kind):
    states = ["x" * length + end for length in range(20) for end in ("a", "b", "\0", "é")]
    picks = np.random.default_rng(0).integers(-1, len(states), size=3000)
    table = pa.table({"v": pa.array([None if pick < 0 else states[pick] for pick in picks], kind)})
    assert encode_cases(table[5:], {"v": states}).columns[0].codes.tolist() == picks[5:].tolist()


def test_numbers_and_booleans_are_names():
    columns = {"grade": [0.0, float("nan"), 2.0], "alarm": [False, True, None], "smoke": [None] * 3}
    expected = {"grade": [2, -1, 0], "alarm": [1, 0, -1], "smoke": [-1] * 3}
    assert codes(pa.table(columns)) == expected
    assert codes(pa.table(columns).to_pylist()) == expected
    with pytest.raises(ss.QueryError, match="row 1, column 'grade'"):
        codes([{"grade": 1}, {"grade": True}])


def test_sets_and_likelihoods_are_stored_once():
    soft = ss.Likelihood({"0": 0.5, "1": 0.25, "2": 2})
    cases = encode_cases([{"grade": cell} for cell in ({"1", "0"}, "1", soft, [0, 1], "")], STATES)
    assert cases.columns[0].codes.tolist() == [3, 1, 4, 3, -1]
    assert cases.columns[0].likelihoods.tolist() == [[0, 1, 1], [2, 0.25, 0.5]]
    (part,) = cases.part(1, 3).columns
    assert (part.codes.tolist(), part.likelihoods.tolist()) == ([1, 3], [[2, 0.25, 0.5]])
    assert codes(pa.table({"grade": [["1", "0"], None]})) == {"grade": [3, -1]}


def test_an_unknown_state_names_its_row_and_column():
    table = pa.table({"smoke": pa.chunked_array([CELLS, ["no", "yess"]])})
    for frame in (table, table.to_pylist()):
        with pytest.raises(ss.QueryError, match=r"row 12, column 'smoke'.*did you mean 'yes'") as caught:
            codes(frame)
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("name", ["Smoke", "smoke ", "smoek", "smoker", "s_m_o_k_e"])
def test_a_near_miss_is_refused_unless_kept(name):
    rows = [{name: "yes", "grade": "2"}]
    with pytest.raises(ss.QueryError, match="did you mean 'smoke'"):
        codes(rows)
    assert codes(rows, keep=name) == {"grade": [0]}


def test_a_kept_variable_is_no_evidence():
    assert codes([{"smoke": "yes", "grade": "2"}], keep=["smoke"]) == {"grade": [0]}
    with pytest.raises(ss.QueryError, match="keep names 'smok'"):
        codes([{"smoke": "yes"}], keep=["smok"])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"smoke": "yes"}, "not a dict"),
        ("cases.csv", "read_cases"),
        (np.zeros((2, 2)), "row 0 must be a dict"),
        ([{"weather": "wet"}], "no column is a variable"),
        (pa.table([["yes"], ["no"]], names=["smoke", "smoke"]), "smoke"),
        ([{"smoke": set()}], r"row 0.*empty"),
    ],
)
def test_what_is_no_table_of_cases(frame, message):
    with pytest.raises(ss.QueryError, match=message):
        codes(frame)


def test_a_lone_named_column_is_a_table_and_odd_ones_are_refused():
    pandas, polars, arrow = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])
    states = {"v": ["18262", "b"]}
    for column in (pandas.Series(["b", None], name="v"), polars.Series("v", ["b", None])):
        assert encode_cases(column, states).columns[0].codes.tolist() == [1, -1]
    # Arrow holds the first day of 2020 as 18262.
    odd = [
        pandas.DataFrame({"v": cells}) for cells in ([1j], pandas.period_range("2020", periods=1, freq="D"))
    ]
    for cases in (*odd, arrow.chunked_array([["b"]]), pandas.Series(["b"]), {"v": ["b"]}):
        with pytest.raises(ss.QueryError):
            encode_cases(cases, states)


@pytest.mark.parametrize("kind", ["string", "dictionary"])
def test_buffers_need_no_alignment(kind):
    """Dask and Arrow's streams can deliver such buffers. Only a sanitizer sees a misaligned read."""
    pa = pytest.importorskip("pyarrow")

    def shifted(numbers):
        return pa.py_buffer(b"\0" + np.array(numbers, np.int32).tobytes()).slice(1)

    if kind == "string":
        column = pa.Array.from_buffers(pa.string(), 2, [None, shifted([0, 3, 5]), pa.py_buffer(b"yesno")])
    else:
        indices = pa.Array.from_buffers(pa.int32(), 2, [None, shifted([1, 0])])
        column = pa.DictionaryArray.from_arrays(indices, ["no", "yes"])
    result = ss.example("asia").query_batch(pa.table({"smoke": column}), "lung")
    assert result["lung"][:, 0] == pytest.approx([0.1, 0.01])
