"""The costly statistics of a block of rows, on an NVIDIA card. NumPy arrays go in and come out."""
