"""The simulated tilting head: an emulated servo, and a scanner and camera that ride on it."""
