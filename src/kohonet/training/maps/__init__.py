"""Training a Kohonen layer, and finding a map's regions."""
