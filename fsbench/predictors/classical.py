"""Random forest, XGBoost and an RBF support vector machine, at their libraries' defaults."""

import numpy as np

from fsbench.predictors.base import Case, Predictor


class RF(Predictor):
    def _scores(self, case: Case) -> np.ndarray:
        from sklearn.ensemble import RandomForestClassifier

        model = RandomForestClassifier(random_state=case.seed)
        return model.fit(case.X, case.y).predict_proba(case.X_new)


class XGB(Predictor):
    def _scores(self, case: Case) -> np.ndarray:
        from xgboost import XGBClassifier

        model = XGBClassifier(random_state=case.seed, n_jobs=1)
        return model.fit(case.X, case.y).predict_proba(case.X_new)


class SVC(Predictor):
    def _scores(self, case: Case) -> np.ndarray:
        from sklearn import svm

        margins = svm.SVC(random_state=case.seed).fit(case.X, case.y).decision_function(case.X_new)
        return np.stack([-margins, margins], axis=1) if margins.ndim == 1 else margins
