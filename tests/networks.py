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


def ring(size, seed=0):
    """Each x depends on itself and on its neighbour one step before; y senses x0."""
    rng, states = np.random.default_rng(seed), ["a", "b"]
    sensor = ss.Node("y", states, [[0.8, 0.2], [0.3, 0.7]], ["x0"])
    earlier = [ss.Previous(f"x{i % size}") for i in range(size + 1)]
    return ss.DynamicNetwork(
        [*(ss.Node(f"x{i}", states, [0.5, 0.5]) for i in range(size)), sensor],
        [
            *(
                ss.Node(f"x{i}", states, rng.dirichlet([2, 2], [2, 2]), earlier[i : i + 2])
                for i in range(size)
            ),
            sensor,
        ],
    )
