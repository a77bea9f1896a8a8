import numpy as np
import pytest

from kohonet import Perceptron

X = np.array([[0.0], [0], [9], [9]])


@pytest.fixture(scope="module")
def model():
    return Perceptron(random_state=0).fit(X, ["low", "low", "high", "high"])


def test_unlabelled_rows_do_not_count_and_an_unknown_class_is_wrong(model):
    y = ["low", None, "other", "high"]
    assert model.score(X, y) == pytest.approx(2 / 3)
    assert model.score(X, y, sample_weight=[1, 50, 6, 3]) == pytest.approx(0.4)


@pytest.mark.parametrize(("y", "message"), [([None] * 4, "no score"), ([0, 0, 1, 1], "is text")])
def test_labels_that_cannot_be_scored_are_refused(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.score(X, y)
