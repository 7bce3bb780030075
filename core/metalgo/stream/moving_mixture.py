"""A mixture of labelled clusters that follows unlabelled batches."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans

from metalgo.arrays import Floats, Integers
from metalgo.stream.cluster_shapes import (
    VARIANCE_FLOOR,
    damped_offsets,
    regularised,
    scatter_matrices,
    weighted_sums,
)

TAIL_DEGREES = 8  # Student's t: a stray row does not drag a cluster along.
DAMPINGS = (1e-6, 1, 2, 4, 8)  # The first is as good as none.
MAX_CLUSTERS = 6
MAX_STEPS = 15
ANCHOR_ROWS = 2  # A cluster's expected position counts as this many rows.
SHARE_EVIDENCE = 3  # Twice the gain in log likelihood, for each feature, that frees the shares.
MAX_OVERLAP = 0.05
SPLIT_GAP = 4  # In standard deviations; the halves of a Gaussian are 2.7 apart, and of a box 3.5.
ABSENT_SHARE = 0.2  # With less than this share of its usual rows, a cluster waits where it is.


@dataclass(frozen=True)
class MovingMixture:
    """Clusters with a class, a share of the rows, a position, a shape and a velocity a batch.

    A row's offset from a cluster is damped, feature by feature, to asinh(damping * offset) / damping. One
    wild value then leaves the row's other features their say, wherever the cluster has drifted to.
    """

    owners: Integers
    shares: Floats
    means: Floats
    covariances: Floats
    velocities: Floats
    damping: float

    @classmethod
    def of_classes(cls, X: Floats, codes: Integers, seed: int) -> Self:
        """Describe each class by as many clusters as the Bayesian information criterion allows."""
        classes, counts = np.unique(codes, return_counts=True)
        by_class = [X[codes == code] for code in classes]

        def misfit(damping: float) -> float:
            wholes = [cls._of_groups(rows, np.zeros(len(rows), int), damping) for rows in by_class]
            return sum(whole._criterion(rows) for whole, rows in zip(wholes, by_class, strict=True))

        damping = min(DAMPINGS, key=misfit)
        parts = [cls._of_one_class(rows, damping, seed) for rows in by_class]
        means = np.vstack([part.means for part in parts])
        return cls(
            owners=np.repeat(classes, [len(part.means) for part in parts]),
            shares=np.hstack([part.shares * n / len(X) for part, n in zip(parts, counts, strict=True)]),
            means=means,
            covariances=np.vstack([part.covariances for part in parts]),
            velocities=np.zeros_like(means),
            damping=damping,
        )

    @classmethod
    def _of_one_class(cls, X: Floats, damping: float, seed: int) -> Self:
        n_features = X.shape[1]
        candidates = [cls._of_groups(X, np.zeros(len(X), int), damping)]
        for size in range(2, min(len(np.unique(X, axis=0)) // (3 * n_features + 3), MAX_CLUSTERS) + 1):
            groups = KMeans(size, n_init=2, random_state=seed).fit_predict(X)
            if np.bincount(groups).min() > n_features + 2:
                candidates.append(cls._of_groups(X, groups, damping))
        return min(candidates, key=lambda mixture: mixture._criterion(X))

    @classmethod
    def _of_groups(cls, X: Floats, groups: Integers, damping: float) -> Self:
        membership = np.eye(groups.max() + 1)[groups]
        counts = membership.sum(axis=0)
        means = membership.T @ X / counts[:, None]
        for _ in range(4):
            means = means + weighted_sums(damped_offsets(X, means, damping), membership) / counts[:, None]
        offsets = damped_offsets(X, means, damping)
        # One imagined row of unit spread gives a shape even to a class of one row.
        scatter = scatter_matrices(offsets, membership) + np.eye(X.shape[1]) / (1 + damping)
        covariances = regularised(scatter / counts[:, None, None], counts)
        owners, velocities = np.zeros(len(means), int), np.zeros_like(means)
        return cls(owners, counts / len(X), means, covariances, velocities, damping)

    def _criterion(self, X: Floats) -> float:
        """Return the Bayesian information criterion, up to a constant; lower is better."""
        parameters = len(self.means) * (X.shape[1] + 1) * (X.shape[1] + 2) / 2
        return float(parameters * np.log(len(X)) - 2 * np.logaddexp.reduce(self._fit(X)[0], axis=1).sum())

    def _fit(self, X: Floats) -> tuple[Floats, Floats]:
        """Return log densities, up to a constant, and squared Mahalanobis distances."""
        offsets = damped_offsets(X, self.means, self.damping)
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariances))
        distances = np.square(offsets @ whitening.mT).sum(axis=2).T
        decay = (TAIL_DEGREES + X.shape[1]) * np.log1p(distances / TAIL_DEGREES)
        stretch = np.log(np.cosh(self.damping * offsets)).sum(axis=2).T
        return np.log(self.shares) - stretch - (np.linalg.slogdet(self.covariances)[1] + decay) / 2, distances

    def distances(self, X: Floats) -> Floats:
        """Return squared Mahalanobis distances, of shape (n_rows, n_clusters)."""
        return self._fit(X)[1]

    def membership(self, X: Floats) -> Floats:
        """Return the probability of each cluster, of shape (n_rows, n_clusters)."""
        return np.asarray(softmax(self._fit(X)[0], axis=1))

    def predict(self, X: Floats) -> Integers:
        """Return the most probable class of each row; a tie goes to the lowest."""
        return np.asarray((self.membership(X) @ np.eye(self.owners.max() + 1)[self.owners]).argmax(axis=1))

    def centred_on(self, X: Floats, codes: Integers) -> Self:
        """Move each cluster to the middle of its rows among the labelled rows given."""
        membership = self.membership(X)
        own = np.where(codes[:, None] == self.owners, membership, 0)
        middles = (
            self.means
            + weighted_sums(damped_offsets(X, self.means, self.damping), own) / (own.sum(axis=0) + 1)[:, None]
        )
        # Hard labels push overlapping clusters apart, so those keep their own estimate.
        means = np.where(_overlap(membership)[:, None] < MAX_OVERLAP, middles, self.means)
        return replace(self, means=means)

    def follow(self, X: Floats, seeds: Floats) -> Self:
        """Fit an unlabelled batch by expectation-maximisation, from `seeds` moved on by one batch."""
        expected = seeds + self._credible_velocities(self.shares * len(X))
        # Holding the shares keeps one cluster from taking another's rows, unless they have clearly changed.
        held, free = (self._settle(X, expected, hold_shares=hold) for hold in (True, False))
        changed = held._criterion(X) - free._criterion(X) > SHARE_EVIDENCE * X.shape[1]
        moved = free if changed else held
        return replace(moved, velocities=(self.velocities + moved.means - self.means) / 2)

    def _settle(self, X: Floats, expected: Floats, *, hold_shares: bool) -> Self:
        moved = replace(self, means=expected)
        # Positions settle before shapes may change, or one cluster would swell over its neighbour.
        for reshape in (False, True):
            for _ in range(MAX_STEPS):
                previous, moved = moved, self._step(moved, X, expected, hold_shares, reshape)
                if np.abs(moved.means - previous.means).max() < 0.01:
                    break
        return moved

    def split(self, X: Floats) -> Self:
        """Divide the first cluster whose rows have come apart along its longest axis, if any has."""
        clusters = self.membership(X).argmax(axis=1)
        for cluster in np.flatnonzero(np.bincount(self.owners)[self.owners] < MAX_CLUSTERS):
            rows = X[clusters == cluster]
            along = (rows - self.means[cluster]) @ np.linalg.eigh(self.covariances[cluster])[1][:, -1]
            low, high = along[along <= 0], along[along > 0]
            if min(len(low), len(high)) < 3 * X.shape[1] + 15:
                continue
            if high.mean() - low.mean() > SPLIT_GAP * np.sqrt((low.var() + high.var()) / 2 + VARIANCE_FLOOR):
                halves = self._of_groups(rows, (along > 0).astype(int), self.damping)
                order = np.r_[np.delete(np.arange(len(self.owners)), cluster), cluster, cluster]
                return type(self)(
                    self.owners[order],
                    np.hstack([self.shares[order[:-2]], self.shares[cluster] * halves.shares]),
                    np.vstack([self.means[order[:-2]], halves.means]),
                    np.vstack([self.covariances[order[:-2]], halves.covariances]),
                    self.velocities[order],
                    self.damping,
                )
        return self

    def _credible_velocities(self, counts: Floats) -> Floats:
        """Shrink to nothing the velocities that sampling noise would explain."""
        noise = np.trace(self.covariances, axis1=1, axis2=2) / counts
        speed = np.square(self.velocities).sum(axis=1)
        return np.asarray(self.velocities * (1 - noise / np.maximum(speed, noise))[:, None])

    def _step(self, current: Self, X: Floats, expected: Floats, hold_shares: bool, reshape: bool) -> Self:
        """Improve `current` once, with this mixture as the prior."""
        log_densities, distances = current._fit(X)
        membership = softmax(log_densities, axis=1)
        usual = self.shares * len(X)
        present = membership.sum(axis=0) >= ABSENT_SHARE * usual
        # An absent cluster keeps its share, so that it can return.
        found = membership.sum(axis=0) * present
        found = np.where(present, found / found.sum() * self.shares[present].sum(), self.shares)
        shares = self.shares + (0.1 if hold_shares else 0.95) * (found - self.shares)
        for _ in range(6 if hold_shares else 0):  # Sinkhorn scaling.
            membership *= np.where(present, usual / (membership.sum(axis=0) + 1e-9), 1)
            membership /= membership.sum(axis=1, keepdims=True)
        membership *= present
        weights = membership * (TAIL_DEGREES + X.shape[1]) / (TAIL_DEGREES + distances)
        # Where clusters overlap the rows say little about which is which, and momentum decides.
        anchor = (ANCHOR_ROWS + 4 * usual * _overlap(membership) ** 3)[:, None]
        pull = weighted_sums(damped_offsets(X, current.means, self.damping), weights) + anchor * (
            expected - current.means
        )
        means = current.means + pull / (weights.sum(axis=0)[:, None] + anchor)
        means[~present] = self.means[~present]
        if not reshape:
            return replace(current, shares=shares, means=means)

        counts = membership.sum(axis=0)
        memory = usual + X.shape[1]
        scatter = scatter_matrices(damped_offsets(X, means, self.damping), weights)
        seen = regularised(scatter / np.maximum(counts, 1e-9)[:, None, None], counts)
        novelty = (counts / (counts + memory))[:, None, None]
        covariances = novelty * seen + (1 - novelty) * self.covariances
        return replace(current, shares=shares, means=means, covariances=covariances)


def _overlap(membership: Floats) -> Floats:
    """Return the share of each cluster's rows that other clusters claim."""
    return np.asarray((membership * (1 - membership)).sum(axis=0) / (membership.sum(axis=0) + 1e-9))
