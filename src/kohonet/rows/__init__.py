"""The block runner: it feeds training its rows, from memory, a stream or Dask."""
