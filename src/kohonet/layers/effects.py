"""Categories as numbers: what each one says of the target."""

from dataclasses import dataclass

import numpy as np

from kohonet.layers.base import Layer
from kohonet.layers.linear import Linear
from kohonet.stored import stored_as


@stored_as("category_effects", "coded", "offsets", "table", "starts", "weights")
@dataclass
class CategoryEffects(Layer):
    """The inputs, and then the effects of their categories.

    A code is looked up, however many categories its column has. The first number found takes the
    code's place and the others follow the inputs. Last come the effects of 0/1 features.
    """

    coded: np.ndarray  # (coded columns,) their features
    offsets: np.ndarray  # (coded columns,) the line of code 0; the one before is for the unlisted
    table: np.ndarray  # (lines, numbers)
    starts: np.ndarray  # (other text columns,) their first features
    weights: np.ndarray  # (inputs, other text columns)

    @property
    def n_weights(self) -> int:
        return self.table.shape[1] * len(self.coded) + self.weights.size

    @property
    def sources(self) -> np.ndarray:
        """For each output, an input of the column that it comes from."""
        further = self.coded.repeat(self.table.shape[1] - 1)
        return np.concatenate([np.arange(len(self.weights)), further, self.starts])

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        if not len(self.coded) + len(self.starts):
            return inputs
        found = self.table.take(inputs[:, self.coded].astype(np.intp) + self.offsets, axis=0)
        summed = Linear(self.weights).forward(inputs)
        outputs = np.hstack([inputs, *found[:, :, 1:].swapaxes(0, 1), summed])
        outputs[:, self.coded] = found[:, :, 0]
        return outputs
