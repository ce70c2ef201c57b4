"""The state of the work: what an agent needs to carry on, read from messages without a model."""
