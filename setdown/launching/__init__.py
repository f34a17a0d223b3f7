"""Starting the nodes: what the launch files share, parameter files and private graphs."""
