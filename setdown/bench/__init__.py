"""One module for each `setdown bench` name, with `add_arguments(parser)` and `measure(args)`."""
