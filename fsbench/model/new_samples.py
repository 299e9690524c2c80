"""New samples in a saved model's columns, or the reason why their table will not do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsbench.core.errors import InputError, warn
from fsbench.core.matrices import Matrix, entries, is_sparse, with_entries
from fsbench.core.wording import counted, listed
from fsbench.data.assembly.categories import bare_names
from fsbench.data.dataset import Dataset
from fsbench.data.schema import Alignment, namesakes_in
from fsbench.model.file import Feature, ModelFile, StoredBlock
from fsbench.model.saving import schema_of

MOST_PROFILE_MISSING = 0.05  # of a training row's total
MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class NewSamples:
    """A table that is matched to a model. Columns go by their numbers in training."""

    file: ModelFile
    alignment: Alignment  # to the file's `read_features`
    is_by_position: bool = False  # whether the columns were given in training's order, unnamed

    def on(self, columns: Sequence[int]) -> Matrix:
        """Return the values as they were read, with NaN where the table has none."""
        return self._values[:, self._at(columns)]

    def is_found(self, columns: Sequence[int]) -> np.ndarray:
        return self.alignment.is_found[self._at(columns)]

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.array([*self.file.read_features()])

    def _at(self, columns: Sequence[int]) -> np.ndarray:
        return np.searchsorted(self._columns, columns)

    @cached_property
    def _values(self) -> Matrix:
        values = self.alignment.values().astype(float)
        if not (is_zero := self._is_unseen).any():
            return values
        by_entry = is_zero[values.indices] if is_sparse(values) else is_zero
        return with_entries(values, np.where(by_entry, 0, entries(values)))

    @cached_property
    def _is_unseen(self) -> np.ndarray:
        """Tell which absent features are zeros: tables of counts leave out what was never seen.

        A long table may do so even for the panel, so long as it has some of the block's features.
        """
        is_unseen = np.zeros(len(self._columns), bool)
        for at, block in enumerate(self.file.blocks):
            own = (self.file.start(at) <= self._columns) & (self._columns < self.file.start(at + 1))
            if not (block.reference and block.reference.absent_is_zero):
                continue
            if self._is_long(at) and (own & self.alignment.is_found).any():
                is_unseen |= own
            elif block.profile:
                is_unseen |= own & ~np.isin(self._columns, block.reference.panel.columns)
        is_unseen[[*self.alignment.ambiguous]] = False
        return is_unseen & ~self.alignment.is_found

    def _is_long(self, block: int) -> bool:
        return block == 0 and bool(self.alignment.table.options.long)

    def require_panel(self) -> None:
        """Refuse a table that lacks a feature of the panel."""
        missing = []
        for feature in self.file.features:
            (at,), count = self._at([feature.column]), feature.namesake[1]
            if at in self.alignment.ambiguous:
                raise InputError(
                    f"{counted(self.alignment.ambiguous[at], 'column')} named {feature.name!r}, "
                    f"where training had {count}, so it is not clear which the model needs; rename "
                    "or remove the others."
                )
            if not (self.alignment.is_found[at] or self._is_unseen[at]):
                missing.append(feature)
        worded = {heading.casefold() for heading in self.alignment.table.annotations}
        if text := [f.name for f in missing if self._heading(f).casefold() in worded]:
            raise InputError(
                f"{listed(text)} holds text; make it numbers, and leave a missing value empty."
            )
        if missing:
            raise InputError(self._lack_of(missing))

    def _heading(self, feature: Feature) -> str:
        return bare_names([feature.name], {self.file.blocks[feature.block].name: 1})[0]

    def _lack_of(self, missing: Sequence[Feature]) -> str:
        def described(feature: Feature) -> str:
            others = f"correlated proxies: {listed(feature.stand_ins, MOST_NAMED)}"
            return f"{feature.name!r} ({others if feature.stand_ins else 'no correlated proxy'})"

        file = self.file
        size, named = len(file.features), ", ".join(map(described, missing[:MOST_NAMED]))
        if len(missing) > MOST_NAMED:
            named += f" and {len(missing) - MOST_NAMED} more"
        advice = "Measure it, or run `fsbench discover` again with --drop."
        if len(self.alignment.table.blocks or [""]) < len(file.blocks):
            advice = (
                f"Training had the blocks {listed((b.name for b in file.blocks), MOST_NAMED)};"
                " give further ones with --join, in that order or in files named after them."
            )
        elif len(missing) == size:
            advice = "Name the features as in training; add --transpose if they are rows."
        return (
            f"The new samples lack {len(missing)} of the panel's {size} features: {named}. {advice}"
        )

    def require_profile(self, at: int, block: StoredBlock) -> None:
        """Refuse a table that lacks much of the profile. Further columns change no row's total."""
        names, proportions = zip(*block.profile, strict=True)
        are_zeros = block.reference and block.reference.absent_is_zero
        if block.reference and are_zeros:
            proportions = tuple(block.reference.abundance)
        is_found = self.is_found(range(self.file.start(at), self.file.start(at + 1)))
        if not len(absent := np.flatnonzero(~is_found)):
            return
        largest = sorted(absent, key=proportions.__getitem__, reverse=True)[:2]
        missing = sum(proportions[column] for column in absent)
        part = "a training sample's total" if are_zeros else "what a sample is scaled by"
        lack = (
            f"lack {len(absent):,} of the profile's {block.size:,} features, such as "
            f"{listed(names[column] for column in largest)}, which made up {missing:.1%} of {part}"
        )
        if missing > MOST_PROFILE_MISSING and not (are_zeros and self._is_long(at)):
            raise InputError(
                "This model scales each sample by its whole profile, but the new samples "
                f"{lack}; give every feature, with 0 for those that were not seen."
            )
        warn(f"The new samples {lack}; they {'count as 0' if are_zeros else 'are left out'}.")


def new_samples(file: ModelFile, table: Dataset, *, is_by_position: bool = False) -> NewSamples:
    """Match a table to a model. Raises InputError if it lacks what the model needs."""
    schema = schema_of(file, file.read_features())
    if is_by_position:  # it then has only the model's own columns of a repeated name
        schema = replace(schema, namesakes=namesakes_in(schema.names))
    samples = NewSamples(file, schema.align(table), is_by_position)
    samples.require_panel()
    for at, block in enumerate(file.blocks):
        if block.profile:
            samples.require_profile(at, block)
    return samples
