"""What kernels are built from: vector types, a barrier for threads, and a matrix product."""
