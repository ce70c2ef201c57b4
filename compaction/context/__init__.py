"""What a context is made of: messages, their sizes and validity, the Model protocol and usage."""
