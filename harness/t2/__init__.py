"""The `t2` command: compile a program, run it on a library, check the answer, and keep the record."""
