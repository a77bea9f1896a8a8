"""What every layer offers, and the ways to join layers."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kohonet.stored import stored_as


class Layer:
    """A function of float32 rows. Each kind is a dataclass, whose fields a model file holds."""

    trainable: ClassVar[tuple[str, ...]] = ()  # the fields that `gradients` differentiates by

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """A loss's gradient by the inputs, from `slope`, its gradient by the outputs."""
        raise NotImplementedError

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        """The same loss's gradient by each trainable field, summed over the rows."""
        return []

    @property
    def n_neurons(self) -> int:
        return 0

    @property
    def n_weights(self) -> int:
        return sum(np.size(getattr(self, name)) for name in self.trainable)

    @property
    def width(self) -> int:
        """About how many floats `forward` holds for each row, which sets the size of blocks."""
        return self.n_neurons

    def leaves(self) -> list["Layer"]:
        """The plain layers in this one, in order."""
        return [self]


@dataclass
class _Group(Layer):
    layers: list[Layer]

    @property
    def n_neurons(self) -> int:
        return sum(layer.n_neurons for layer in self.layers)

    @property
    def n_weights(self) -> int:
        return sum(layer.n_weights for layer in self.layers)

    @property
    def width(self) -> int:
        return max((layer.width for layer in self.layers), default=0)

    def leaves(self) -> list[Layer]:
        return [leaf for layer in self.layers for leaf in layer.leaves()]


@stored_as("chain", "layers")
@dataclass
class Chain(_Group):
    """Layers in turn, each fed by the one before."""

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        for layer in self.layers:
            inputs = layer.forward(inputs)
        return inputs

    def signals(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, then each layer's outputs."""
        signals = [inputs]
        for layer in self.layers:
            signals.append(layer.forward(signals[-1]))
        return signals

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        signals = [*Chain(self.layers[:-1]).signals(inputs), outputs]
        for depth in reversed(range(len(self.layers))):
            slope = self.layers[depth].backward(signals[depth], signals[depth + 1], slope)
        return slope


@stored_as("sum", "layers")
@dataclass
class Sum(_Group):
    """Branches that read the same inputs, with their outputs added."""

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        return np.sum([branch.forward(inputs) for branch in self.layers], axis=0)

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        slopes = [branch.backward(inputs, branch.forward(inputs), slope) for branch in self.layers]
        return np.sum(slopes, axis=0)


@stored_as("beside", "layers")
@dataclass
class Beside(_Group):
    """Networks that read the same inputs, each with one output of its own."""

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        return np.hstack([network.forward(inputs) for network in self.layers])
