"""One module for each `setdown` command, with `add_arguments(parser)` and `run(args)`."""
