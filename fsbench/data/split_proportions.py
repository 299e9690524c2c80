"""How a data set's rows are shared out between training, validation and testing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SplitProportions:
    """The proportions of the rows for training and validation; the rest are test rows."""

    train: float = 0.7
    validation: float = 0.0

    def __str__(self) -> str:
        parts = (self.train, self.validation, 1 - self.train - self.validation)
        return ":".join(f"{100 * part:.3g}" for part in parts if part > 1e-9)
