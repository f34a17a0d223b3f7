"""The methods of Schuster et al., "Perceiving Clutter and Surfaces for Object Placement" (2010)."""
