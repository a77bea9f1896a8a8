"""What the command line and `compare` call each network."""

CLASSIFIERS = {
    "kohonen": "KohonenClassifier",
    "hybrid": "HybridKohonenClassifier",
    "composite": "CompositeKohonenClassifier",
    "distributed": "DistributedKohonenClassifier",
    "fuzzy": "FuzzyKohonenClassifier",
    "mlp": "MLPClassifier",
    "fuzzy-mlp": "FuzzyMLPClassifier",
    "perceptron": "Perceptron",
}
REGRESSORS = {"kohonen": "KohonenRegressor"}
