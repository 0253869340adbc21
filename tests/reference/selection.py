"""The criteria and searches as their definitions read, with a fresh solve each time."""

from itertools import combinations

import numpy as np

CRITERIA = ["mahalanobis", "wilks", "bhattacharyya", "jeffries_matusita", "divergence"]


def make_criterion(name, X, y, ridge=1e-6):
    """Return a function from a list of columns to the criterion's value."""
    spread = X.std(axis=0)
    X = (X - X.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
    groups = [X[y == label] for label in np.unique(y)]
    means = [group.mean(axis=0) for group in groups]
    scatters = [(g - m).T @ (g - m) for g, m in zip(groups, means, strict=True)]
    ridge = ridge * np.eye(X.shape[1])
    within, total = sum(scatters) / len(X) + ridge, X.T @ X / len(X) + ridge
    covariances = [
        scatter / max(len(group) - 1, 1) + ridge
        for scatter, group in zip(scatters, groups, strict=True)
    ]

    def criterion(subset):
        subset = list(subset)
        block = np.ix_(subset, subset)
        if name == "mahalanobis":
            return np.trace(np.linalg.solve(within[block], (total - within)[block]))
        if name == "wilks":
            return log_det(total[block]) - log_det(within[block])
        distances = [
            PAIRWISE[name](
                (means[i] - means[j])[subset],
                covariances[i][block],
                covariances[j][block],
            )
            for i, j in combinations(range(len(groups)), 2)
        ]
        return sum(distances) / len(distances)

    return criterion


def log_det(matrix):
    return np.linalg.slogdet(matrix)[1]


def bhattacharyya(d, first, second):
    mean = (first + second) / 2
    spread = log_det(mean) - (log_det(first) + log_det(second)) / 2
    return d @ np.linalg.solve(mean, d) / 8 + spread / 2


def jeffries_matusita(d, first, second):
    return 2 * (1 - np.exp(-bhattacharyya(d, first, second)))


def divergence(d, first, second):
    solve = np.linalg.solve
    spread = np.trace(solve(first, second) + solve(second, first)) / 2 - len(d)
    return spread + d @ (solve(first, d) + solve(second, d)) / 2


PAIRWISE = {one.__name__: one for one in (bhattacharyya, jeffries_matusita, divergence)}


def best_value(criterion, n_features, size, include=()):
    """Try every subset."""
    subsets = combinations(range(n_features), size)
    return max(criterion(subset) for subset in subsets if set(include) <= set(subset))


def sequential(criterion, n_features, size, forward, floating):
    """Return the subset of Pudil's search, as a sorted list."""

    def step(subset, adding):
        choices = [f for f in range(n_features) if (f in subset) != adding]
        return max((sorted(set(subset) ^ {f}) for f in choices), key=criterion)

    best = {}
    start = subset = [] if forward else list(range(n_features))
    while len(subset) != size:
        subset = step(subset, forward)
        rivals = [best.get(len(subset), subset), subset]
        subset = best[len(subset)] = max(rivals, key=criterion)
        while floating and abs(len(subset) - len(start)) > 2:
            back = step(subset, not forward)
            if criterion(back) <= criterion(best[len(back)]):
                break
            subset = best[len(back)] = back
    return subset


def fisher_score(x, y):
    shares, means, variances = np.transpose(
        [[np.mean(y == k), x[y == k].mean(), x[y == k].var()] for k in np.unique(y)]
    )
    between = sum(
        shares[k] * shares[j] * (means[k] - means[j]) ** 2
        for k in range(len(shares))
        for j in range(len(shares))
    )
    return between / (1 - shares @ shares) / (shares @ variances)


def nearest_neighbour_error(x, y):
    errors = []
    for sample in range(len(x)):
        distances = np.abs(x - x[sample]).astype(float)
        distances[sample] = np.inf
        errors.append(np.mean(y[distances == distances.min()] != y[sample]))
    return np.mean(errors)


def poe_acc(X, y, size):
    errors = [nearest_neighbour_error(x, y) for x in X.T]
    correlations = np.abs(np.corrcoef(X.T))
    chosen = [int(np.argmin(errors))]
    while len(chosen) < size:
        others = [f for f in range(X.shape[1]) if f not in chosen]
        chosen.append(
            min(others, key=lambda f: errors[f] + correlations[f, chosen].mean())
        )
    return chosen
