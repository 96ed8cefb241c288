"""Which influences to estimate in each subject: the group's graph, mended by a greedy search on the likelihood.

The graph holds only strong edges. An influence that one group lacks is half as strong in the pooled series, and
a change in an edge that is left out, or turned round, shows in its neighbours. No diagnosis is used.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fmridx.features.two_step.scans import Scan, pooled_correlation
from fmridx.features.two_step.shape import negentropy, shape_moments

STRONG = (0.3, 0.2, 0.14, 0.1, 0.07)  # partial correlations: edges are added in rounds, strongest first
WEAKEST = 0.05
LEAST_Z = 4.5  # in a small cohort, a weaker partial correlation is chance
WEAKEST_TURNED = 0.1
MOST_PARENTS, MOST_EDGES = 12, 5000  # none are added beyond these, which bound the cost
SPARSE = 8  # parents of an edge's two ends; with more, either direction fits the covariance
PASSES = 5
LONGEST_CHAIN = 4
LEAST_GAIN, SMALL_LOSS = 5e-4, 3e-3  # in log-likelihood a time point
RIDGE = 1e-3  # a few short or band-passed scans give a singular correlation


def mended_graph(scans: Sequence[Scan], graph: np.ndarray) -> np.ndarray:
    """The (m, m) influences of a Gaussian fit on the mended graph, which are 0 elsewhere."""
    search = _Search(scans, graph)
    for _ in range(10):
        search.refit()
    for size in STRONG:
        search.add(max(size, search.weakest))
        search.refit()
    changed = np.ones(len(graph), bool)
    for _ in range(PASSES):
        before = search.graph.copy()
        search.turn(changed)
        search.add(search.weakest)
        search.prune()
        if not (changed := (search.graph != before).any(axis=1)).any():
            break
    return np.eye(len(graph)) - search.demixing / np.diag(search.demixing)[:, None]


class _Turn(NamedTuple):
    pair: np.ndarray  # the edge's old target and source
    parents: np.ndarray  # (2, m), their new parents
    shapes: np.ndarray  # the negentropies of their new noises
    gain: float


class _Search:
    """The Gaussian likelihood of u = W x with unit noises, which is maximised one row of W at a time.

    With S a region and its parents, and a its column of W⁻¹, the best row is proportional to R[S, S]⁻¹ a[S].
    This is regression where there is no cycle. An edge must gain as much as a partial correlation of `weakest`.
    """

    def __init__(self, scans: Sequence[Scan], graph: np.ndarray) -> None:
        self.joined = np.concatenate([scan.values for scan in scans], axis=1, dtype=np.float32)
        self.weakest = max(WEAKEST, LEAST_Z / np.sqrt(self.joined.shape[1]))
        self.correlation = pooled_correlation(scans) + RIDGE * np.eye(len(graph))
        self.graph, self.two_way = graph.copy(), graph & graph.T  # covariance alone may not show a two-way pair
        shared = self.two_way * self.correlation / np.maximum(self.two_way.sum(axis=1, keepdims=True), 1)
        self.demixing = np.eye(len(graph)) - shared / 2  # so such a pair starts even, and stays so unless it shows
        self.mixing = np.linalg.inv(self.demixing)

    def refit(self) -> None:
        for region in range(len(self.graph)):
            self._refit(region)

    def add(self, size: float) -> None:
        """Give each region the parents whose partial correlation is above `size`, best region first."""
        regions = list(range(len(self.graph)))
        while regions:
            best = np.array([self._offers(region).max() for region in regions])
            regions = [regions[place] for place in np.argsort(-best, kind="stable")[: np.sum(best > size)]]
            for region in regions:
                if (offers := self._offers(region)).max() > size:
                    self.graph[region, offers.argmax()] = True
                    self._refit(region)

    def prune(self) -> None:
        for region in range(len(self.graph)):
            self.graph[region] = self._needed(region, self.graph[region], self.mixing[:, region])
            self._refit(region)

    def turn(self, regions: np.ndarray) -> None:
        """Turn round each edge of these regions that fits better so, the noises' shapes counted."""
        shapes = self._negentropies(self.demixing)
        for target, source in np.argwhere(self.graph & (regions | regions[:, None])):
            if target in self._children(source):
                self._turn_chain(self._turned(target, source, shapes), shapes)

    def _turn_chain(self, turn: _Turn, shapes: np.ndarray) -> None:
        """A chain that runs backwards gains only once all of it is turned, so a small loss is followed downstream."""
        if turn.gain < -SMALL_LOSS:
            return
        state, total = (self.graph, self.demixing, self.mixing, shapes), turn.gain
        before = [array.copy() for array in state]
        for _ in range(LONGEST_CHAIN):
            self.graph[turn.pair], shapes[turn.pair] = turn.parents, turn.shapes
            for region in (*turn.pair, *turn.pair):
                self._refit(region)
            if total > LEAST_GAIN:
                return
            head, tail = turn.pair
            onward = [self._turned(child, head, shapes) for child in self._children(head) if child != tail]
            if not onward or (total := total + (turn := max(onward, key=lambda turn: turn.gain)).gain) < -SMALL_LOSS:
                break
        for array, saved in zip(state, before, strict=True):
            array[:] = saved

    def _children(self, region: int) -> np.ndarray:
        """Those whose edge may be turned: not weak, not in a known two-way pair, and where the graph is sparse."""
        strong = np.abs(self.demixing[:, region]) > WEAKEST_TURNED * np.diag(self.demixing)
        children = np.flatnonzero(strong & self.graph[:, region] & ~self.two_way[region])
        return children[self.graph[children].sum(axis=1) + self.graph[region].sum() <= SPARSE]

    def _turned(self, target: int, source: int, shapes: np.ndarray) -> _Turn:
        """A wrong direction is propped up by edges from the other end's parents, so both ends choose theirs again."""
        pair = np.array([target, source])
        rows, columns, gain = self.demixing[pair], self.mixing[:, pair], 0.0
        parents = np.tile(self.graph[pair].any(axis=0), (2, 1))
        parents[:, pair] = [[False, False], [True, False]]
        for end in (0, 1, 0, 1):
            parents[end] = self._needed(pair[end], parents[end], columns[:, end])
            gain += self._improve(pair[end], parents[end], rows[end], columns, end)
        gain -= self.weakest**2 / 2 * (parents.sum() - self.graph[pair].sum())
        turned = self._negentropies(rows)
        return _Turn(pair, parents, turned, gain + turned.sum() - shapes[pair].sum())

    def _refit(self, region: int) -> None:
        self._improve(region, self.graph[region], self.demixing[region], self.mixing, region)

    def _improve(self, region: int, parents: np.ndarray, row: np.ndarray, columns: np.ndarray, own: int) -> float:
        """Make `row` of W the best, update these `columns` of W⁻¹, and return the gain in log-likelihood."""
        support = _support(region, parents)
        best = np.linalg.solve(self.correlation[support[:, None], support], columns[support, own])
        growth = np.sqrt(best @ columns[support, own])  # of the determinant
        change = -row
        change[support] += best / growth
        moved = np.flatnonzero(change)
        columns -= np.outer(columns[:, own], change[moved] @ columns[moved] / growth)
        row[:], row[support] = 0, best / growth
        return np.log(growth)

    def _offers(self, region: int) -> np.ndarray:
        """(m,) what each other region would add as a parent, on the scale of a partial correlation."""
        support, column = _support(region, self.graph[region]), self.mixing[:, region]
        if len(support) > min(MOST_PARENTS, MOST_EDGES // len(column)):
            return np.zeros(len(column))
        across = self.correlation[support]
        slopes = np.linalg.solve(across[:, support], across)
        left = np.maximum(np.diag(self.correlation) - np.sum(across * slopes, axis=0), RIDGE)
        return np.abs(column - column[support] @ slopes) / np.sqrt(left)

    def _needed(self, region: int, parents: np.ndarray, column: np.ndarray) -> np.ndarray:
        """The (m,) mask of the `parents` that are strong enough, given the others and this column of W⁻¹."""
        support, needed = _support(region, parents), parents.copy()
        precision = np.linalg.inv(self.correlation[support[:, None], support])
        best = precision @ column[support]
        needed[support] &= best**2 > self.weakest**2 * (best @ column[support]) * np.diag(precision)
        return needed | (parents & self.two_way[region])

    def _negentropies(self, rows: np.ndarray) -> np.ndarray:
        noises = (row[row != 0].astype(np.float32) @ self.joined[row != 0] for row in rows)
        return np.array([negentropy(shape_moments(noise)) for noise in noises])


def _support(region: int, parents: np.ndarray) -> np.ndarray:
    return np.append(np.flatnonzero(parents), region)
