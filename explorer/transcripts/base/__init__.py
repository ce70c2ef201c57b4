"""What every reader is built from."""
