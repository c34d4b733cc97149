"""Generated networks that take a while to solve."""

import numpy as np

import sepset as ss


def grid(rows, columns, seed=0, beside=()):
    """Each cell depends on the cells above it and to its left; the evidence is on the far corner."""
    rng = np.random.default_rng(seed)
    nodes = []
    for i, j in np.ndindex(rows, columns):
        parents = [f"{a},{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        nodes.append(ss.Node(f"{i},{j}", ["a", "b"], rng.dirichlet([2, 2], [2] * len(parents)), parents))
    return ss.Network([*nodes, *beside]), {nodes[-1].name: "a"}
