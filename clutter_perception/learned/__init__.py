"""The default method: a learned classifier over the cues that a scan gives about its own table."""
