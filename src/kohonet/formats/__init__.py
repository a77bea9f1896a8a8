"""Models in files: our own format, ONNX, and SOM_PAK codebooks."""
