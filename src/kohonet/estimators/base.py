"""The estimators' base classes."""

from kohonet.estimators.classifier import Classifier, PrototypeClassifier
from kohonet.estimators.estimator import Estimator
from kohonet.estimators.predictor import Predictor, Prototypes

__all__ = ["Classifier", "Estimator", "Predictor", "PrototypeClassifier", "Prototypes"]
