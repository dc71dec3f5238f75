"""Measures programs: the benchmark matrix, comparisons, peers and the GPU bundle."""
