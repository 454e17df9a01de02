"""Effects in the response's own units: means, contrasts and slopes, for any kind of model."""
