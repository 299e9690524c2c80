"""The table of built-in methods. Importing it imports none of them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fsbench.selectors.base import Selector

BUILT_IN = {
    "sabce": "sabce:SABCE",
    "sbce": "sabce:SBCE",
    "sieve": "sieve:Sieve",
    "ridge-rfe": "ridge_rfe:RidgeRFE",
    "bfs": "bfs:BFS",
    "bfs-init": "bfs_baselines:BFSInit",
    "moo-mtl": "bfs_baselines:MooMTL",
    "sgl-nn": "bfs_baselines:SglNN",
    "l1-nn": "bfs_baselines:L1NN",
    "stg": "stg:STG",
    "lassonet": "lassonet:LassoNet",
    "scae": "scae:SCAE",
    "fsnet": "fsnet:FsNet",
    "anova": "anova:Anova",
    "mi": "mutual_information:MutualInformation",
    "mrmr": "mrmr:MRMR",
    "relieff": "relieff:ReliefF",
    "lasso": "lasso:LassoPath",
    "svm-rfe": "svm_rfe:SvmRFE",
    "rf": "forest:Forest",
    "xgb": "boosting:Boosting",
    "hsic-lasso": "hsic_lasso:HSICLasso",
    "random": "controls:RandomFeatures",
    "all": "controls:AllFeatures",
}


def built_in(name: str) -> type["Selector"]:
    module, class_name = BUILT_IN[name].split(":")
    return getattr(import_module(f"fsbench.selectors.{module}"), class_name)
