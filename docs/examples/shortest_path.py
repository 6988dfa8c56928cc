"""A shortest path between two nodes of a random graph. Any shortest path is correct."""

import networkx as nx

from conjecture import Problem


def sample_query(rng, min_size=4, max_size=8):
    node_count = int(rng.integers(min_size, max_size + 1))
    edges = rng.integers(node_count, size=(node_count * 3 // 2, 2)).tolist()
    start, end = rng.choice(node_count, 2, replace=False)
    return sorted(edges), start, end


def find_path(edges, start, end):
    graph = nx.Graph(edges)
    graph.add_nodes_from([start, end])
    return nx.shortest_path(graph, start, end) if nx.has_path(graph, start, end) else None


def is_shortest_path(query, path, expected):
    edges, start, end = query
    has_same_ends = (path[0], path[-1]) == (start, end)
    return has_same_ends and len(path) == len(expected) and nx.is_path(nx.Graph(edges), path)


problem = Problem(find_path, sample_query, is_shortest_path)
