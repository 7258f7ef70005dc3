"""Compiles the C programs that nodes and their hosts run."""
