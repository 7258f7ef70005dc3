"""Kernels, images and data sets, in one cache keyed by content."""
