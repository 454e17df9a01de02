"""What every kind of model supplies, and all that the shared layers may ask of one."""
