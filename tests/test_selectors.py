"""The floating search, the rankings, and the arithmetic that the searches share."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.feature_selection import SelectKBest, f_classif

from sktexture._core.jit import lane_kernel
from sktexture.feature_selection import FloatingSelector, POEACCSelector, fisher_score
from sktexture.feature_selection._base import make_criterion
from sktexture.feature_selection._elimination import _log, _saturate
from sktexture.feature_selection._lanes import LANES, load, store
from tests.reference import selection as reference
from tests.reference.selection import CRITERIA
from tests.support import needs

X, Y = load_wine(return_X_y=True)


def selected(selector):
    return selector.get_support(indices=True).tolist()


@lane_kernel
def log_and_saturate(numbers, results):
    for start in range(0, len(numbers), LANES):
        store(results, (0, start), _log(load(numbers, (start,))))
        store(results, (1, start), _saturate(load(numbers, (start,))))


def test_series_are_exact_to_rounding():
    numbers = np.concatenate(
        [np.geomspace(1e-30, 1e30, 800), np.linspace(0.1, 50, 800)]
    )
    results = np.empty((2, len(numbers)))
    log_and_saturate(numbers, results)
    np.testing.assert_allclose(results[0], np.log(numbers), rtol=1e-14)
    np.testing.assert_allclose(results[1], -2 * np.expm1(-numbers), rtol=1e-14)


@pytest.mark.parametrize("name", CRITERIA)
def test_each_addition_and_removal_has_its_defined_value(name):
    subset, expected = [1, 4, 5, 9], reference.make_criterion(name, X, Y)
    values = make_criterion(name, X, Y, must_rise=True).toggled(subset, range(13))
    toggled = [expected(set(subset) ^ {feature}) for feature in range(13)]
    np.testing.assert_allclose(values, toggled, rtol=1e-10)


@pytest.mark.parametrize("floating", [True, False])
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("name", CRITERIA)
def test_floating_equals_the_reference(name, direction, floating):
    X, y = load_breast_cancer(return_X_y=True)
    X = X[:, 12:]
    criterion = reference.make_criterion(name, X, y)
    selector = FloatingSelector(7, name, direction=direction, floating=floating)
    expected = reference.sequential(criterion, 18, 7, direction == "forward", floating)
    assert selected(selector.fit(X, y)) == expected
    assert selector.score_ == selector.scores_[7]
    sizes = range(1, 8) if direction == "forward" else range(7, 19)
    assert list(selector.scores_) == list(sizes)
    for size, subset in selector.subsets_.items():
        assert selector.scores_[size] == pytest.approx(criterion(subset))


def test_floating_undoes_a_greedy_choice(rng):
    y = np.arange(400) % 2
    shared, own = rng.normal(size=(2, 400))
    # The first is the best alone, but the other two cancel each other's noise.
    X = np.column_stack([2 * y + own, y + 3 * shared, 3 * shared, rng.normal(size=400)])
    assert 0 in FloatingSelector(4, floating=False).fit(X, y).subsets_[2]
    assert FloatingSelector(4).fit(X, y).subsets_[2].tolist() == [1, 2]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_floating_takes_a_function_that_falls(direction):
    def mean_score(X, y):
        return fisher_score(X, y).mean()

    selector = FloatingSelector(3, mean_score, direction=direction, include=[4])
    top = np.argsort(-fisher_score(X, Y))[:2]
    assert selected(selector.fit(X, Y)) == sorted([4, *top])


@pytest.mark.parametrize("parameters", [{"direction": "up"}, {"floating": "yes"}])
def test_floating_refuses_bad_options(parameters):
    with pytest.raises(ValueError, match="must be one of"):
        FloatingSelector(**parameters).fit(X, Y)


def test_transform_names_missing_columns():
    needs("pandas")
    frame = load_wine(as_frame=True).data
    selector = FloatingSelector(2).set_output(transform="pandas").fit(frame, Y)
    with pytest.raises(ValueError, match="column 'proline'"):
        selector.transform(frame.assign(proline=np.nan))


def test_fisher_score_follows_its_formula_and_ranks_as_f_classif():
    scores = SelectKBest(fisher_score, k=3).fit(X, Y).scores_
    np.testing.assert_allclose(scores, [reference.fisher_score(x, Y) for x in X.T])
    np.testing.assert_array_equal(np.argsort(scores), np.argsort(f_classif(X, Y)[0]))


def test_fisher_score_without_variance():
    y = np.arange(3000) % 2
    table = np.column_stack([np.full(3000, 0.1), 0.1 + 0.7 * y, np.arange(3000) // 2])
    np.testing.assert_allclose(fisher_score(table, y), [0, np.inf, 0], atol=1e-20)
    assert fisher_score([[0], [2], [4], [6]], list("aabb")) == pytest.approx([16])


def test_fisher_score_names_missing_columns():
    with pytest.raises(ValueError, match=r"column 1 \(row 0\)"):
        fisher_score([[0, np.nan], [1, 1]], [0, 1])


@pytest.mark.parametrize("n_values", [2, 12, 80, 10**6])
def test_poe_acc_equals_the_reference(rng, n_values):
    y = rng.integers(0, 3, 50)
    X = rng.integers(0, n_values, (50, 9)) + y[:, None] * rng.integers(0, 3, 9)
    # Tenths have gaps that tie only up to rounding.
    selector = POEACCSelector(5).fit(X / 10, y)
    errors = [reference.nearest_neighbour_error(x, y) for x in X.T]
    np.testing.assert_allclose(selector.errors_, errors, atol=1e-12)
    assert selector.order_.tolist() == reference.poe_acc(X, y, 5)
    assert selected(selector) == sorted(selector.order_)


def test_poe_acc_takes_constant_columns_last():
    table = np.column_stack([np.ones(len(X)), X[:, 0], 2 * X[:, 0]])
    assert POEACCSelector(3).fit(table, Y).order_.tolist() == [1, 2, 0]
