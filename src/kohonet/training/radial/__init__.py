"""Training the default network."""
