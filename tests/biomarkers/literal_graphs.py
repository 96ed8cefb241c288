"""Graph measures by networkx."""

import networkx as nx
import numpy as np


def measures(adjacency):
    graph = nx.from_numpy_array(adjacency, create_using=nx.DiGraph, edge_attr=None)
    result = {"clustering_general": list(nx.clustering(graph).values())}
    for way, directed in (("in", graph), ("out", graph.reverse())):
        result[f"{way}_closeness"] = list(nx.closeness_centrality(directed).values())
        result[f"{way}_degree"] = [degree for _, degree in directed.in_degree]
        lengths = [list(found.values()) for _, found in nx.all_pairs_shortest_path_length(directed.reverse())]
        result[f"{way}_path_length"] = np.mean([sum(row) / (len(row) - 1) for row in lengths if len(row) > 1] or 0)
    return result
