"""Taking runs out as directories and zips, and bringing them back."""
