from .analysis.evaluating.comparison import compare as compare
from .analysis.explaining.explanation import explain as explain
from .estimators.cmeans import FuzzyCMeans as FuzzyCMeans
from .estimators.fuzzy_mlp import FuzzyMLPClassifier as FuzzyMLPClassifier
from .estimators.kohonen import KohonenClassifier as KohonenClassifier
from .estimators.mlp import MLPClassifier as MLPClassifier
from .estimators.paper.composite import CompositeKohonenClassifier as CompositeKohonenClassifier
from .estimators.paper.distributed import (
    DistributedKohonenClassifier as DistributedKohonenClassifier,
)
from .estimators.paper.fuzzy_hybrid import FuzzyKohonenClassifier as FuzzyKohonenClassifier
from .estimators.paper.hybrid import HybridKohonenClassifier as HybridKohonenClassifier
from .estimators.perceptron import Perceptron as Perceptron
from .estimators.regressor import KohonenRegressor as KohonenRegressor
from .estimators.som import SelfOrganizingMap as SelfOrganizingMap
from .files.reading import read_table as read_table
from .formats.codebook import read_codebook as read_codebook
from .formats.codebook import write_codebook as write_codebook
from .formats.model_file import load as load
from .formats.model_file import save as save
from .formats.onnx.export import to_onnx as to_onnx

__version__: str
