"""Measuring, on any backend, what each way of sending a fan-out costs."""
