"""What the scene generator draws from: patterns, furniture, lights and clutter."""
