"""`opwatch check`: the server's queue, runner and comment in one process, on a database of its own."""
