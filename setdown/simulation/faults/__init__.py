"""Things that go wrong during a simulated placement."""
