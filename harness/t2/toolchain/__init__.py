"""Finds, downloads and builds the libraries and their runners."""
