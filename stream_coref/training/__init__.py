"""Everything that makes or refits a model. The only package that may import torch."""
