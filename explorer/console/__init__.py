"""What all commands share: output, progress and prompts."""
