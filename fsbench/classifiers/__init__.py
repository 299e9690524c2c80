"""The classifiers that score a panel. Each imports its library only when it is trained."""

from fsbench.classifiers.ann import ANN
from fsbench.classifiers.base import Case, Classifier
from fsbench.classifiers.classical import RF, SVC, XGB

CLASSIFIERS: dict[str, type[Classifier]] = {"ann": ANN, "rf": RF, "xgb": XGB, "svc": SVC}

__all__ = ["ANN", "CLASSIFIERS", "Case", "Classifier"]
