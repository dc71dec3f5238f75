"""Reads the values that a user supplies for a program's inputs."""
