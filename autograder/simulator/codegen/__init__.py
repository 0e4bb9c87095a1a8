"""Segments to native code, by way of LLVM."""
