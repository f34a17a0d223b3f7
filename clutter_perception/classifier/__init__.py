"""The default method: a network that labels each cell of the range image as bare surface or not."""
