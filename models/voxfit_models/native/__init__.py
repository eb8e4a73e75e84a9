"""Compile decorators, intrinsics and the vector type: all that touches the insides of numba or LLVM."""
