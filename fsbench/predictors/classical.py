"""Random forest, XGBoost and an RBF support vector machine, at their libraries' defaults."""

from collections.abc import Sequence

import numpy as np

from fsbench.predictors.base import Case, Classifier


class OneByOne(Classifier):
    def class_scores(self, cases: Sequence[Case], device: str) -> list[np.ndarray]:
        return [self._scores(case)[None] for case in cases]

    def _scores(self, case: Case) -> np.ndarray:
        raise NotImplementedError


class RF(OneByOne):
    def _scores(self, case: Case) -> np.ndarray:
        from sklearn.ensemble import RandomForestClassifier

        model = RandomForestClassifier(random_state=case.seed)
        return model.fit(case.X, case.y).predict_proba(case.X_new)


class XGB(OneByOne):
    def _scores(self, case: Case) -> np.ndarray:
        from xgboost import XGBClassifier

        model = XGBClassifier(random_state=case.seed, n_jobs=1)
        return model.fit(case.X, case.y).predict_proba(case.X_new)


class SVC(OneByOne):
    def _scores(self, case: Case) -> np.ndarray:
        from sklearn import svm

        margins = svm.SVC(random_state=case.seed).fit(case.X, case.y).decision_function(case.X_new)
        return np.stack([-margins, margins], axis=1) if margins.ndim == 1 else margins
