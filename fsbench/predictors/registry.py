"""The table of built-in predictors."""

from fsbench.predictors.ann import ANN
from fsbench.predictors.base import Case, Classifier
from fsbench.predictors.classical import RF, SVC, XGB

CLASSIFIERS: dict[str, type[Classifier]] = {"ann": ANN, "rf": RF, "xgb": XGB, "svc": SVC}

__all__ = ["ANN", "CLASSIFIERS", "Case", "Classifier"]
