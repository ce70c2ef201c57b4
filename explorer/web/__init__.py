"""What all pages share: markdown, charts, figures, middleware and assets."""
