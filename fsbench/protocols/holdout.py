"""Repeated random splits, as the papers make them."""

from fsbench.core.seeds import derive_seed
from fsbench.data.dataset import Dataset
from fsbench.protocols.base import Protocol
from fsbench.protocols.splitting import Split, make_split


class Holdout(Protocol):
    name = "holdout"
    sentence = (
        "Each data set was split at random {}, stratified by outcome, and every method saw the "
        "same splits."
    )

    def split(self, data: Dataset, repeat: int) -> Split:
        seed = derive_seed(self.seed, repeat, "split")
        return make_split(data.target, data.groups, self.proportions, seed)
