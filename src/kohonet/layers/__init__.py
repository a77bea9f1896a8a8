"""Each kind of layer: its state, its forward pass and its gradient."""
