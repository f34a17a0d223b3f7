"""From surface and clutter to scored cells and arm motion."""
