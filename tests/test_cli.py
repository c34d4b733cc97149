"""The commands give the right answers, in the documented shapes."""

import csv
import io
import json
import math
from pathlib import Path

import numpy as np
import pytest
from brute_force import RandomModel
from shared_data import network_path, read_cases

import sepset as ss
from sepset.cli import COMMANDS
from sepset.cli.methods import METHODS, SETTINGS, STATIC_METHODS, settings_of

pytest_plugins = ["command_line"]

# By hand: P(lung) = 0.055, P(tub) = 0.0104, and the X-ray depends only on whether either holds.
P_XRAY = 0.98 * 0.064828 + 0.05 * (1 - 0.064828)
P_LUNG_GIVEN_XRAY = 0.055 * 0.98 / P_XRAY


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_query_prints_a_plain_table_in_a_pipe(sepset):
    assert sepset("query asia lung -e xray=yes") == (
        0,
        "variable  state  probability\n"
        f"lung      yes    {P_LUNG_GIVEN_XRAY:.6f}\n"
        f"          no     {1 - P_LUNG_GIVEN_XRAY:.6f}\n"
        f"ln P(e) = {math.log(P_XRAY):.6f} (exact)\n",
        "",
    )


def test_query_matches_a_reference_case(sepset, data):
    case = read_cases(data, "child")["leaves"][0]
    findings = [f"--evidence={variable}={state}" for variable, state in case["evidence"].items()]
    answer = sepset(["query", network_path(data, "child"), *findings, "--json"]).json
    assert answer["exact"] and answer["log_evidence"] == pytest.approx(case["log_evidence"], abs=1e-9)
    for variable, expected in case["marginals"].items():
        assert list(answer["marginals"][variable].values()) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("method", STATIC_METHODS)
def test_every_method_answers(sepset, method):
    seed = "--seed 1" * ("seed" in settings_of(method))
    answer = sepset(f"query asia bronc -e smoke=yes -m {method} {seed} --threads 1 --json").json
    error = answer.get("stderr", {"bronc": {"yes": 0}})["bronc"]["yes"]
    assert answer["marginals"]["bronc"]["yes"] == pytest.approx(0.6, abs=5 * error + 1e-6)
    assert error < 0.01


def test_every_setting_of_every_method_is_an_option():
    assert {setting for method in METHODS for setting in settings_of(method)} == set(SETTINGS)


def test_settings_reach_the_method(sepset):
    seed = 2**64 - 1
    answer = sepset(f"query asia -e xray=yes -m LikelihoodWeighting --samples 2e3 --seed {seed} --json").json
    direct = ss.example("asia").query(
        None, {"xray": "yes"}, method=ss.LikelihoodWeighting(samples=2000, seed=seed)
    )
    assert answer["marginals"] == direct.to_dict()
    assert (answer["diagnostics"]["samples"], answer["diagnostics"]["seed"]) == (2000, seed)


def test_every_kind_of_evidence_from_options_and_from_a_file(sepset):
    model = RandomModel(3, zeros=0, compact=0)
    model.net.save("model.json")
    first, second, third = [name for name, count in zip(model.names, model.counts, strict=True) if count > 1][
        :3
    ]
    weights = {state: 0.5 + i for i, state in enumerate(model.net.states(third))}
    table = model.marginal(["v6", "v5"], {first: "s1", second: {"s0", "s1"}, third: ss.Likelihood(weights)})
    Path("e.json").write_text(json.dumps({first: "s1", second: ["s0", "s1"], third: weights}), "utf-8-sig")
    soft = ",".join(f"{state}:{weight}" for state, weight in weights.items())
    for evidence in (f"-e {first}=s1 -e {second}=s0,s1 -e {third}={soft}", "--evidence-file e.json"):
        answer = sepset(f"query model.json v6 v5 --joint --json {evidence}").json
        assert answer["variables"] == ["v6", "v5"]
        assert np.array(answer["joint"]) == pytest.approx(table / table.sum())
        assert answer["log_evidence"] == pytest.approx(math.log(table.sum()))


@pytest.mark.parametrize(
    ("name", "text"), [("e.evid", "1 6 0\n"), ("e.csv", "Xray,smoke\nYES,\n")], ids=["uai", "table"]
)
def test_other_evidence_files(sepset, name, text):
    Path(name).write_text(text)
    answer = sepset(f"query asia --evidence-only --evidence-file {name} --json").json
    assert answer["marginals"] == {} and answer["log_evidence"] == pytest.approx(math.log(P_XRAY))


@pytest.mark.parametrize("state", [">=7.5", "a,b", "12:30", "=", "two words", "-1"])
def test_states_may_hold_the_separators(sepset, state):
    ss.Network([ss.Node("x=y", [state, "a", "b"], [0.25, 0.5, 0.25])]).save("odd.json")
    answer = sepset(["query", "odd.json", "-e", f"x=y={state}", "--json"]).json
    assert answer["marginals"]["x=y"][state] == 1


def test_an_intervention_leaves_causes_alone(sepset):
    answer = sepset("query asia smoke xray --do lung=yes --json").json["marginals"]
    assert (answer["smoke"]["yes"], answer["xray"]["yes"]) == pytest.approx((0.5, 0.98))


@pytest.mark.parametrize("targets", [[], ["v2", "v0"]])
def test_mpe_and_marginal_map(sepset, targets):
    model = RandomModel(5, zeros=0, compact=0)
    model.net.save("model.json")
    table = model.marginal(targets or model.names, {"v6": "s0"})
    answer = sepset(["mpe", "model.json", *targets, "-e", "v6=s0", "--json"]).json
    best = np.unravel_index(table.argmax(), table.shape)
    assert answer["states"] == {name: f"s{s}" for name, s in zip(targets or model.names, best, strict=True)}
    assert answer["log_probability"] == pytest.approx(math.log(table.max()))


@pytest.mark.parametrize("method", ["exact", "gibbs"])
def test_sample_draws_a_long_table_in_independent_parts(sepset, monkeypatch, method):
    monkeypatch.setattr("sepset.cli.sample._CELLS_PER_PART", 16 * 999)
    words = f"sample asia -n 4500 --seed 4 -e xray=yes -m {method}"
    drawn = [row["smoke"] == "yes" for row in rows(sepset(words).out)]
    assert len({tuple(drawn[first : first + 500]) for first in range(0, 4500, 900)}) == 5
    expected = ss.example("asia").query("smoke", {"xray": "yes"})["smoke"]["yes"]
    assert len(drawn) == 4500 and abs(sum(drawn) / 4500 - expected) < 5 * 0.5 / 4500**0.5
    assert sepset(words).out == sepset(words).out


def test_sample_has_no_last_part_too_small_for_any_weight(sepset, monkeypatch):
    monkeypatch.setattr("sepset.cli.sample._CELLS_PER_PART", 16 * 999)
    for seed in range(3):
        assert len(rows(sepset(f"sample asia -n 1001 --seed {seed} -e either=yes -m lw").out)) == 1001


def test_sample_draws_what_python_draws(sepset):
    drawn = rows(sepset("sample asia -n 50 --seed 4 -e xray=yes").out)
    assert drawn == list(ss.example("asia").sample(50, {"xray": "yes"}, seed=4))
    weighted = rows(sepset("sample asia -n 5 -e asia=yes -m lw").out)
    assert [float(row["log_weight"]) for row in weighted] == pytest.approx([math.log(0.01)] * 5)
    assert sepset("sample six -n 0").out == "A,B,C,D,E,F\n"


def test_batch_scores_rows_and_counts_the_impossible(sepset):
    Path("cases.csv").write_text("id,xray,lung,either\n007,yes,,\n008,,yes,no\n")
    done = sepset("batch asia cases.csv -t lung -o scored.csv")
    assert done == (0, "", "sepset: 1 of 2 rows are impossible; their probabilities are NaN\n")
    first, second = rows(Path("scored.csv").read_text())
    assert (first["id"], float(first["lung=yes"])) == ("007", pytest.approx(P_LUNG_GIVEN_XRAY))
    assert float(second["log_evidence"]) == -math.inf
    assert sepset("batch asia cases.csv -t lung").out == Path("scored.csv").read_text()


def test_info(sepset):
    facts = sepset("info asia --json").json
    assert (facts["variables"], facts["arcs"], facts["most_parents"]) == (8, 8, 2)
    assert (facts["largest_clique"], facts["total_clique_size"]) == (3, 4 * 8 + 2 * 4)
    assert "predicted memory" in sepset("info umbrella").out
    assert sepset("info asia --variables --json").json["either"]["parents"] == ["lung", "tub"]


def test_convert_keeps_the_answers(sepset):
    assert sepset("convert asia a.xdsl") == sepset("convert a.xdsl a.bif.gz") == (0, "", "")
    answer = sepset("query a.bif.gz lung -e xray=yes --json").json
    assert answer["marginals"]["lung"]["yes"] == pytest.approx(P_LUNG_GIVEN_XRAY)
    assert sepset("convert umbrella u.json --unroll 3").code == 0
    assert len(ss.load("u.json")) == 6


def test_a_file_comes_before_the_example_of_its_name(sepset):
    ss.example("six").save("asia", "bif")
    assert list(sepset("query asia --format bif --json").json["marginals"]) == list("ABCDEF")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(sepset, command):
    assert f"  sepset {command} " in sepset(f"{command} --help").out
    assert f"\n  {command} " in sepset("").out


def test_version(sepset):
    assert sepset("--version") == (0, f"sepset {ss.__version__}\n", "")


def test_filter_smooth_predict_and_viterbi(sepset):
    Path("days.csv").write_text("day,umbrella\n01,yes\n02,yes\n")
    first = 0.45 / 0.55
    prior = 0.7 * first + 0.3 * (1 - first)
    second = 0.9 * prior / (0.9 * prior + 0.2 * (1 - prior))

    def rain(options):
        return [float(row["rain=yes"]) for row in rows(sepset(f"filter umbrella days.csv {options}").out)]

    assert rain("-t rain") == pytest.approx([first, second])
    assert rain("--smooth") == pytest.approx([second, second])
    assert rain("--predict 1") == pytest.approx([0.3 + 0.4 * second])
    assert rain("-m bk --clusters rain") == pytest.approx([first, second])
    assert rain("-m pf --particles 1e5 --seed 0") == pytest.approx([first, second], abs=0.01)
    answer = sepset("filter umbrella days.csv --json").json
    assert answer["marginals"]["rain"]["yes"] == pytest.approx([first, second])
    path = rows(sepset("filter umbrella days.csv --viterbi").out)
    assert path == [{"day": day, "rain": "yes", "umbrella": "yes"} for day in ("01", "02")]


def test_interleaved_sequences_keep_their_rows(sepset):
    Path("days.csv").write_text("town,umbrella\nb,yes\na,no\na,\nb,\na,\n")
    yes, no = 0.45 / 0.55, 0.05 / 0.45
    scored = rows(sepset("filter umbrella days.csv --by town").out)
    assert [row["town"] for row in scored] == list("baaba")
    expected = [yes, no, 0.3 + 0.4 * no, 0.3 + 0.4 * yes, 0.42 + 0.16 * no]
    assert [float(row["rain=yes"]) for row in scored] == pytest.approx(expected)
    paths = sepset("filter umbrella days.csv --by town --viterbi --json").json["sequences"]
    assert paths["b"]["states"]["rain"] == ["yes", "yes"]
