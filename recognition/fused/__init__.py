"""The default recognizer: several cues, fused into one calibrated score."""
