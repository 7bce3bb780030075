"""A mixture of labelled clusters that follows unlabelled batches."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans

from metalgo.arrays import Floats, Integers

TAIL_DEGREES = 8  # Student's t: a stray row does not drag a cluster along.
VARIANCE_FLOOR = 1e-3  # Features arrive in units of the spread within a class.
MAX_CLUSTERS = 6
MAX_STEPS = 15
ANCHOR_ROWS = 2  # A cluster's expected position counts as this many rows.
MAX_OVERLAP = 0.05
SPLIT_GAP = 4  # In standard deviations; the halves of a Gaussian are 2.7 apart, and of a box 3.5.
ABSENT_SHARE = 0.2  # With less than this share of its usual rows, a cluster waits where it is.


@dataclass(frozen=True)
class MovingMixture:
    """Clusters with a class, a share of the rows, a position, a shape and a velocity a batch."""

    owners: Integers
    shares: Floats
    means: Floats
    covariances: Floats
    velocities: Floats

    @classmethod
    def of_classes(cls, X: Floats, codes: Integers, seed: int) -> Self:
        """Describe each class by as many clusters as the Bayesian information criterion allows."""
        classes, counts = np.unique(codes, return_counts=True)
        parts = [cls._of_one_class(X[codes == code], seed) for code in classes]
        means = np.vstack([part.means for part in parts])
        return cls(
            owners=np.repeat(classes, [len(part.means) for part in parts]),
            shares=np.hstack([part.shares * n / len(X) for part, n in zip(parts, counts, strict=True)]),
            means=means,
            covariances=np.vstack([part.covariances for part in parts]),
            velocities=np.zeros_like(means),
        )

    @classmethod
    def _of_one_class(cls, X: Floats, seed: int) -> Self:
        n_rows, n_features = X.shape
        parameters = (n_features + 1) * (n_features + 2) / 2
        most = np.clip(len(np.unique(X, axis=0)) // (3 * n_features + 3), 1, MAX_CLUSTERS)
        candidates = []
        for size in range(1, most + 1):
            groups = KMeans(size, n_init=2, random_state=seed).fit_predict(X)
            if size == 1 or np.bincount(groups).min() > n_features + 2:
                candidates.append(cls._of_groups(X, groups))

        def criterion(mixture: Self) -> float:
            likelihood = np.logaddexp.reduce(mixture._log_densities(mixture.distances(X)), axis=1).sum()
            return float(len(mixture.means) * parameters * np.log(n_rows) - 2 * likelihood)

        return min(candidates, key=criterion)

    @classmethod
    def _of_groups(cls, X: Floats, groups: Integers) -> Self:
        membership = np.eye(groups.max() + 1)[groups]
        counts = membership.sum(axis=0)
        means = membership.T @ X / counts[:, None]
        # One imagined row of unit spread gives a shape even to a class of one row.
        scatter = _scatter(X, membership, means) + np.eye(X.shape[1])
        covariances = _regularised(scatter / counts[:, None, None], counts)
        return cls(np.zeros(len(means), int), counts / len(X), means, covariances, np.zeros_like(means))

    def distances(self, X: Floats) -> Floats:
        """Return squared Mahalanobis distances, of shape (n_rows, n_clusters)."""
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariances))
        pairs = zip(self.means, whitening, strict=True)
        return np.column_stack([np.square((X - mean) @ matrix.T).sum(axis=1) for mean, matrix in pairs])

    def _log_densities(self, distances: Floats) -> Floats:
        decay = (TAIL_DEGREES + self.means.shape[1]) * np.log1p(distances / TAIL_DEGREES)
        return np.asarray(np.log(self.shares) - (np.linalg.slogdet(self.covariances)[1] + decay) / 2)

    def membership(self, X: Floats) -> Floats:
        """Return the probability of each cluster, of shape (n_rows, n_clusters)."""
        return np.asarray(softmax(self._log_densities(self.distances(X)), axis=1))

    def predict(self, X: Floats) -> Integers:
        """Return the most probable class of each row; a tie goes to the lowest."""
        return np.asarray((self.membership(X) @ np.eye(self.owners.max() + 1)[self.owners]).argmax(axis=1))

    def centred_on(self, X: Floats, codes: Integers) -> Self:
        """Move each cluster to the middle of its rows among the labelled rows given."""
        membership = self.membership(X)
        own = np.where(codes[:, None] == self.owners, membership, 0)
        middles = (own.T @ X + self.means) / (own.sum(axis=0) + 1)[:, None]
        # Hard labels push overlapping clusters apart, so those keep their own estimate.
        means = np.where(_overlap(membership)[:, None] < MAX_OVERLAP, middles, self.means)
        return replace(self, means=means)

    def follow(self, X: Floats, seeds: Floats) -> Self:
        """Fit an unlabelled batch by expectation-maximisation, from `seeds` moved on by one batch."""
        usual = self.shares * len(X)
        expected = seeds + self._credible_velocities(usual)
        moved = replace(self, means=expected)
        # Positions settle before shapes may change, or one cluster would swell over its neighbour.
        for reshape in (False, True):
            for _ in range(MAX_STEPS):
                previous, moved = moved, self._step(moved, X, expected, reshape=reshape)
                if np.abs(moved.means - previous.means).max() < 0.01:
                    break
        return replace(moved, velocities=(self.velocities + moved.means - self.means) / 2)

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
                halves = self._of_groups(rows, (along > 0).astype(int))
                order = np.r_[np.delete(np.arange(len(self.owners)), cluster), cluster, cluster]
                return type(self)(
                    self.owners[order],
                    np.hstack([self.shares[order[:-2]], self.shares[cluster] * halves.shares]),
                    np.vstack([self.means[order[:-2]], halves.means]),
                    np.vstack([self.covariances[order[:-2]], halves.covariances]),
                    self.velocities[order],
                )
        return self

    def _credible_velocities(self, counts: Floats) -> Floats:
        """Shrink to nothing the velocities that sampling noise would explain."""
        noise = np.trace(self.covariances, axis1=1, axis2=2) / counts
        speed = np.square(self.velocities).sum(axis=1)
        return np.asarray(self.velocities * (1 - noise / np.maximum(speed, noise))[:, None])

    def _step(self, current: Self, X: Floats, expected: Floats, *, reshape: bool) -> Self:
        """Improve `current` once, with this mixture as the prior."""
        distances = current.distances(X)
        membership = softmax(current._log_densities(distances), axis=1)
        usual = self.shares * len(X)
        present = membership.sum(axis=0) >= ABSENT_SHARE * usual
        membership *= present
        weights = membership * (TAIL_DEGREES + X.shape[1]) / (TAIL_DEGREES + distances)
        # Where clusters overlap the rows say little about which is which, and momentum decides.
        anchor = (ANCHOR_ROWS + 4 * usual * _overlap(membership) ** 3)[:, None]
        means = (weights.T @ X + anchor * expected) / (weights.sum(axis=0)[:, None] + anchor)
        means[~present] = self.means[~present]
        if not reshape:
            return replace(current, means=means)

        counts = membership.sum(axis=0)
        memory = usual + X.shape[1]
        seen = _regularised(_scatter(X, weights, means) / np.maximum(counts, 1e-9)[:, None, None], counts)
        novelty = (counts / (counts + memory))[:, None, None]
        # Shares move slowly, and only among the clusters present, so that an absent one can return.
        shares = (
            self.shares + 0.1 * (counts / counts.sum() * self.shares[present].sum() - self.shares) * present
        )
        covariances = novelty * seen + (1 - novelty) * self.covariances
        return replace(current, shares=shares, means=means, covariances=covariances)


def _overlap(membership: Floats) -> Floats:
    """Return the share of each cluster's rows that other clusters claim."""
    return np.asarray((membership * (1 - membership)).sum(axis=0) / (membership.sum(axis=0) + 1e-9))


def _scatter(X: Floats, weights: Floats, means: Floats) -> Floats:
    return np.stack([((X - mean).T * w) @ (X - mean) for mean, w in zip(means, weights.T, strict=True)])


def _regularised(covariances: Floats, counts: Floats) -> Floats:
    """Pull each covariance towards a sphere, the more so the fewer rows it has for its features."""
    n_features = covariances.shape[1]
    doubt = (n_features / (n_features + counts))[:, None, None]
    variance = np.trace(covariances, axis1=1, axis2=2)[:, None, None] / n_features
    return np.asarray((1 - doubt) * covariances + (doubt * variance + VARIANCE_FLOOR) * np.eye(n_features))
