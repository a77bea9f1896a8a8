"""The stages of the paper's networks."""
