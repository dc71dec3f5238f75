"""Turns a program and its flags into a circuit, by calling t2c and Yosys."""
