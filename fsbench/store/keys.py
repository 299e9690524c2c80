"""All that decides a result, and the key that is made from it.

A field with a default was added after the first release. It enters a key only where it differs
from that default, so that older stores are reused.
"""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, Literal

from fsbench.core.seeds import digest

Kind = Literal["selections", "evaluations"]

_FRONT = "scale regions hidden learning_rate epochs batch_size patience pool"
_CONCRETE = (
    "scale width dropout reconstruction learning_rate slot_learning_rate epochs batch_size "
    "start_temperature end_temperature"
)
# The parameters that each built-in had in the first release. Never add to this.
FIRST_PARAMETERS = {
    "sabce sbce": "scale hidden learning_rate epochs pretrain_epochs batch_size mu1 mu2 lambda1 "
    "lambda2 form gates",
    "sieve": "scale noise hidden steps learning_rate voters batch_size weight_decay",
    "bfs bfs-init": f"{_FRONT} init_share normalise margin solver",
    "moo-mtl": f"{_FRONT} solver",
    "sgl-nn l1-nn": f"{_FRONT} lambda_min lambda_max",
    "stg": "scale hidden activation penalty sigma learning_rate gate_learning_rate epochs "
    "batch_size",
    "lassonet": "scale hidden hierarchy path_multiplier start_penalty learning_rate epochs "
    "patience path_learning_rate path_epochs path_patience batch_size",
    "scae": _CONCRETE,
    "fsnet": f"{_CONCRETE} bins share_out",
    "anova random all": "scale",
    "ridge-rfe": "scale penalty rounds",
    "mi": "scale neighbours",
    "mrmr": "scale criterion",
    "relieff": "scale neighbours anchors",
    "lasso": "scale steps depth tolerance",
    "svm-rfe": "scale cost step singly",
    "rf": "scale trees",
    "xgb": "scale rounds depth learning_rate bins",
    "hsic-lasso": "scale block_size permutations",
    "predictor/ann": "hidden learning_rate epochs batch_size starts",
    "predictor/rf predictor/xgb predictor/svc": "",
}
_FIRST = {name: kept.split() for names, kept in FIRST_PARAMETERS.items() for name in names.split()}


def keyed(owner: str, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that enter a key. A user's own method has its source hashed, and keeps all."""
    always = values if ":" in owner else _FIRST.get(owner, ())
    return {k: v for k, v in values.items() if k in always or v != defaults.get(k, MISSING)}


@dataclass(frozen=True)
class Inputs:
    data: str  # digests
    split: str
    revision: int | str
    seed: int
    params: Mapping[str, Any]
    prepare: Any = field(default=None, kw_only=True)  # the steps and the blocks

    kind: ClassVar[Kind]

    def stated(self) -> dict[str, Any]:
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value != each.default}

    @cached_property
    def key(self) -> str:
        return digest(self.kind, self.stated())


@dataclass(frozen=True)
class SelectionInputs(Inputs):
    method: str
    k: int | None  # None where one fit serves every size
    tuning: Mapping[str, Any] | None
    covariates: str | None = None  # where they reach the method or its tuning
    blocks: Any = None
    centred: bool = False  # unscaled columns far from zero are centred

    kind = "selections"


@dataclass(frozen=True)
class EvaluationInputs(Inputs):
    """The method is left out, so equal panels are scored once, and alike."""

    columns: str
    covariates: str
    classifier: str
    tuned: bool
    tuned_by: str | None = None  # a metric other than the outcome's first
    with_scores: bool = False  # in place of a record of the first release, which has none

    kind = "evaluations"
