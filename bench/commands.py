"""Every command as a whole process, on a small and a large network, beside a script for the same job."""

import subprocess
import sys
import tempfile

import harness

import sepset as ss

PYAGRUM = """
import contextlib, csv, sys, pyagrum as gum
model, rows = gum.loadBN(sys.argv[1]), int(sys.argv[2])
"""
# For each command, its arguments after the network, and the rest of pyAgrum's script.
JOBS = {
    "mpe": (
        "{findings}",
        """
engine = gum.LazyPropagation(model)
engine.setEvidence(next(csv.DictReader(open('cases.csv'))))
# It often fails; the time up to the failure then counts in its favour.
with contextlib.suppress(gum.GumException):
    print(engine.mpe())
""",
    ),
    "sample": (
        "-n {rows} -o drawn.csv",
        "drawn = gum.BNDatabaseGenerator(model); drawn.drawSamples(rows); drawn.toCSV('drawn.csv')",
    ),
    "batch": (
        "cases.csv -t {target} -o scored.csv",
        """
engine, out = gum.LazyPropagation(model), csv.writer(open('scored.csv', 'w'))
engine.setTargets({0})
for case in csv.DictReader(open('cases.csv')):
    engine.setEvidence(case)
    out.writerow([*case.values(), *engine.posterior(0).tolist()])
""",
    ),
    "info": ("", "print(model, gum.JunctionTreeGenerator().junctionTree(model))"),
    "convert": ("converted.net", "gum.saveBN(model, 'converted.net')"),
}
HMMLEARN = """
import pandas as pd
from hmmlearn.hmm import CategoricalHMM
model = CategoricalHMM(2, implementation="scaling")
model.startprob_, model.transmat_, model.emissionprob_ = [.5, .5], [[.7, .3], [.3, .7]], [[.9, .1], [.2, .8]]
days = pd.read_csv("days.csv")
days[["yes", "no"]] = model.predict_proba((days[["umbrella"]] == "no").to_numpy(int))
days.to_csv("smoothed.csv", index=False)
"""


def comparisons(folder):
    """Each item is a name, our arguments, and the arguments of the peer's Python."""
    for name in harness.chosen(["alarm", "munin2"]) if harness.optional("pyagrum") else []:
        net, path, rows = harness.load(name), harness.unzipped(name), 1000
        cases = net.sample(rows, seed=0).to_pandas()[net.variables[-5:]]
        cases.to_csv(f"{folder}/cases.csv", index=False)
        findings = " ".join(f"-e {variable}={state}" for variable, state in cases.iloc[0].items())
        for command, (options, script) in JOBS.items():
            words = options.format(rows=rows, target=net.variables[0], findings=findings).split()
            yield f"{command} {name}", [command, path, *words], ["-c", PYAGRUM + script, path, str(rows)]
    for steps in (10, 100_000) if harness.optional("hmmlearn") else ():
        days = ss.example("umbrella").sample(steps, seed=0).to_pandas()[["umbrella"]]
        days.to_csv(f"{folder}/days.csv", index=False)
        words = ["filter", "umbrella", "days.csv", "--smooth", "-t", "rain", "-o", "smoothed.csv"]
        yield f"filter, {steps:,} steps", words, ["-c", HMMLEARN]


def main():
    table, ratios = harness.Table("Whole processes", "command".ljust(22), "sepset", "peer", "ratio"), []
    with tempfile.TemporaryDirectory() as folder:
        for name, words, script in comparisons(folder):
            ours, theirs = (
                harness.process_time([sys.executable, *arguments], cwd=folder, stderr=subprocess.DEVNULL)
                for arguments in (["-m", "sepset", *words], script)
            )
            ratios.append(theirs / ours)
            table.row(name, harness.duration(ours), harness.duration(theirs), harness.times(ratios[-1]))
    if ratios:
        harness.report("Commands against a script of pyAgrum or hmmlearn, worst", min(ratios), at_least=2)


if __name__ == "__main__":
    main()
