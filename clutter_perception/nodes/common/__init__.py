"""What every node of the stack builds on: parameters, diagnostics, TF, inputs and workers."""
