"""Training many models as one stack. Every tensor has a leading axis M, one entry a model."""
