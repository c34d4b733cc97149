"""What the tests of model files share."""

from pathlib import Path

import numpy as np

import sepset as ss

FILES = Path(__file__).parent / "files"

WRITTEN = ["bif", "xmlbif", "net", "xdsl", "uai", "json"]

# One network in every format: c has two parents of different sizes, so a misplaced axis shows.
C_TABLE = np.array([[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.55, 0.45], [1, 0]]])
_FLAT = "0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.55 0.45 1 0"
SAMPLES = {
    "bif": """network demo { }
variable a { type discrete [ 2 ] { a0, a1 }; }
variable b { type discrete[3] { b0, b1, b2 }; property position = (1, 2); }
variable c { type discrete [ 2 ] { c0, c1 }; }
probability ( a ) { table 0.25, 0.75; } // a comment
probability ( b ) { table 0.5, 0.25, 0.25; }
probability ( c | a, b ) {
  (a0, b0) 0.1, 0.9; (a1, b0) 0.4, 0.6;
  (a0, b1) 0.2, 0.8; (a1, b1) 0.55, 0.45;
  (a0, b2) 0.3, 0.7; (a1, b2) 1, 0;
}
""",
    "net": """net { name = "demo"; }
node a { states = ("a0" "a1"); label = "100% node"; }
node b { states = ("b0" "b1" "b2"); }
node c { states = ("c0" "c1"); }
potential ( a ) { data = (0.25 0.75); } % 12 a comment
potential ( b | ) { data = (0.5 0.25 0.25); experience = 5; }
potential ( c | a b ) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7)) ((0.4 0.6) (0.55 0.45) (1 0)));
}
""",
    "dsc": """belief network "demo"
node a { type : discrete [ 2 ] = { "a0", "a1" }; }
node b { name: "B"; type : discrete [ 3 ] = { "b0", "b1", "b2" }; position: (1, 2); }
node c { type : discrete [ 2 ] = { "c0", "c1" }; }
probability ( a ) { 0.25, 0.75; }
probability ( b ) { 0.5, 0.25, 0.25; }
probability ( c | a, b ) {
  (0, 0) : 0.1, 0.9; (1, 0) : 0.4, 0.6; (0, 1) : 0.2, 0.8;
  (1, 1) : 0.55, 0.45; (0, 2) : 0.3, 0.7; default : 1, 0;
}
""",
    "dne": """// ~->[DNET-1]->~
bnet demo {
node a { kind = NATURE; chance = CHANCE; states = (a0, a1); parents = (); probs = (0.25, 0.75); };
node b { chance = CHANCE; states = (b0, b1, b2); probs = (0.5, 0.25, 0.25); visual V1 { height = 1; }; };
node c { chance = CHANCE; states = (c0, c1); parents = (a, b);
  probs = (0.1, 0.9, 0.2, 0.8, 0.3, 0.7, // a0 ;
           0.4, 0.6, 0.55, 0.45, 1, @imposs); };
}
""",
    "uai": f"BAYES\n3\n2 3 2\n3\n1 0\n1 1\n3 0 1 2\n2 0.25 0.75\n3 0.5 0.25 0.25\n12 {_FLAT}\n",
    "xmlbif": f"""<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>demo</NAME>
<VARIABLE TYPE="nature"><NAME>a</NAME><OUTCOME>a0</OUTCOME><OUTCOME>a1</OUTCOME></VARIABLE>
<VARIABLE><NAME> b </NAME><OUTCOME>b0</OUTCOME><OUTCOME>b1</OUTCOME><OUTCOME>b2</OUTCOME></VARIABLE>
<VARIABLE><NAME>c</NAME><OUTCOME>c0</OUTCOME><OUTCOME>c1</OUTCOME></VARIABLE>
<DEFINITION><FOR>a</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>b</FOR><TABLE>0.5 0.25 0.25</TABLE></DEFINITION>
<DEFINITION><FOR>c</FOR><GIVEN>a</GIVEN><GIVEN>b</GIVEN>
<TABLE>{_FLAT}</TABLE></DEFINITION>
</NETWORK></BIF>
""",
    "xdsl": f"""<?xml version="1.0"?>
<smile version="1.0" id="demo"><nodes>
<cpt id="a"><state id="a0"/><state id="a1"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="b"><state id="b0"/><state id="b1"/><state id="b2"/><probabilities>0.5 0.25 0.25</probabilities></cpt>
<cpt id="c"><state id="c0"/><state id="c1"/><parents>a b</parents>
<probabilities>{_FLAT}</probabilities></cpt>
</nodes></smile>
""",
    "json": f"""{{"format": "sepset", "version": 1, "title": "demo", "nodes": [
{{"name": "a", "states": ["a0", "a1"], "table": [0.25, 0.75]}},
{{"name": "b", "states": ["b0", "b1", "b2"], "table": [0.5, 0.25, 0.25]}},
{{"name": "c", "states": ["c0", "c1"], "parents": ["a", "b"],
 "table": [{_FLAT.replace(" ", ", ")}]}}]}}
""",
}


def sample_network():
    return ss.Network(
        [
            ss.Node("a", ["a0", "a1"], [0.25, 0.75]),
            ss.Node("b", ["b0", "b1", "b2"], [0.5, 0.25, 0.25]),
            ss.Node("c", ["c0", "c1"], C_TABLE, ["a", "b"]),
        ],
        "demo",
    )


def load_text(folder, format, text, **options):
    path = folder / f"model.{format}"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return ss.load(path, **options)


def assert_same(found, expected, *, named=True, tolerance=0):
    """The same tables, bit for bit by default. Without `named`, variables are matched by position."""
    assert len(found) == len(expected)
    names = dict(zip(expected.variables, (expected if named else found).variables, strict=True))
    for name, twin in names.items():
        assert found.parents(twin) == [names[parent] for parent in expected.parents(name)]
        assert not named or found.states(twin) == expected.states(name)
        assert found.table(twin).shape == expected.table(name).shape
        assert np.abs(found.table(twin) - expected.table(name)).max() <= tolerance, name
