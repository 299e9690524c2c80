"""The table of built-in predictors."""

from fsbench.predictors.ann import ANN
from fsbench.predictors.base import Predictor
from fsbench.predictors.classical import KNN, RF, SVC, XGB
from fsbench.predictors.linear import Linear

PREDICTORS: dict[str, type[Predictor]] = {
    "ann": ANN,
    "rf": RF,
    "xgb": XGB,
    "svc": SVC,
    "linear": Linear,
    "knn": KNN,
}
