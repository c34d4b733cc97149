"""Total clique size from each heuristic and from the search, beside pyAgrum and the best known."""

import math

import harness

# The first nine are proven optimal; the rest come from 4 s of a randomised greedy search with restarts.
TARGETS = {
    "alarm": 996,
    "hepar2": 2_617,
    "win95pts": 2_684,
    "hailfinder": 9_406,
    "insurance": 23_880,
    "pathfinder": 182_641,
    "water": 3_028_305,
    "mildew": 3_400_464,
    "barley": 17_140_796,
    "andes": 219_038,
    "pigs": 531_414,
    "munin2": 2_417_279,
    "munin3": 3_107_824,
    "diabetes": 9_985_111,
    "munin4": 10_776_874,
    "munin": 11_946_542,
    "link": 24_709_210,
    "munin1": 69_824_362,
}
HEURISTICS = ["min-weight", "weighted-min-fill", "auto"]


def pyagrum_result(pyagrum, network):
    """Its total clique size, and its seconds."""
    model = harness.pyagrum_model(network)

    def triangulate():
        return pyagrum.JunctionTreeGenerator().junctionTree(model)

    tree = triangulate()
    size = sum(math.prod(model.variable(v).domainSize() for v in tree.clique(node)) for node in tree.nodes())
    return size, harness.median_time(triangulate, seconds=0.2)


def main():
    seconds, pyagrum = harness.scaled(1.0, 0.1), harness.optional("pyagrum")
    columns = ["network", "pyAgrum", *HEURISTICS, "auto's lead", f"{seconds:g} s search", "target"]
    table = harness.Table("Total clique size", *columns)
    shares, leads, peer_shares = [], [], []
    for name in harness.chosen(TARGETS):
        network = harness.load(name)
        sizes = [network.triangulate(heuristic).size for heuristic in HEURISTICS]
        searched = network.triangulate(seconds=seconds).size
        shares.append(searched / TARGETS[name])
        peer = lead = None
        if pyagrum:
            peer_size, peer_seconds = pyagrum_result(pyagrum, network)
            leads.append(peer_seconds / harness.median_time(network.triangulate))
            peer_shares.append(sizes[-1] / peer_size)
            peer, lead = f"{peer_size:,}", harness.times(leads[-1])
        cells = [f"{size:,}" for size in (*sizes, searched, TARGETS[name])]
        table.row(name, peer, *cells[:-2], lead, *cells[-2:])
    if leads:
        harness.report("Default triangulation against pyAgrum's time, worst", min(leads), at_least=2)
        harness.report(
            "Its size as a share of pyAgrum's, worst", max(peer_shares), at_most=1, show="{:.1%}".format
        )
    if shares:
        label = f"Total clique size after {seconds:g} s as a share of its target"
        harness.report(f"{label}, worst", max(shares), at_most=1, show="{:.1%}".format)
        harness.report(f"{label}, best", min(shares), show="{:.1%}".format)


if __name__ == "__main__":
    main()
