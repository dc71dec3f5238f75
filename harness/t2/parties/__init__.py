"""Takes the client's and the server's steps one at a time, through files."""
