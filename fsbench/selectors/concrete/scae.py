"""The supervised concrete autoencoder, as the authors of FsNet ran it."""

import math

from fsbench.engine.stack import Stack
from fsbench.selectors.concrete.network import Weights
from fsbench.selectors.concrete.selector import ConcreteSelector


class SCAE(ConcreteSelector):
    """Network with k slots that each anneal onto one feature, to classify and rebuild the rows.

    The slots' logits and the decoder's last layer are free parameters. `ConcreteSelector` states
    the loss.
    """

    family = "scae"
    citation = (
        "Balın, Abid and Zou, Concrete Autoencoders: Differentiable Feature Selection and "
        "Reconstruction (2019)"
    )

    def _start(self, stack: Stack, slots: int) -> tuple[Weights, Weights]:
        d, units = stack.X.shape[2], 4 * self.width
        logits = stack.normal("logits", math.sqrt(2 / (slots + d)), slots, d)
        output = stack.glorot("output", units + 1, d)
        output[:, -1] = 0  # the biases
        return Weights(logits), Weights(output)
