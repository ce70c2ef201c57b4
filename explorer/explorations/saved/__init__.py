"""Saved Explorations: their manifests, and the sessions that those name."""
