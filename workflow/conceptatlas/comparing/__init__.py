"""What training changed between two checkpoints."""
