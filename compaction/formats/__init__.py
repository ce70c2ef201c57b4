"""Messages in other shapes: one module a format.

A vendor's module has `read`, from one of its items to messages, and `write`, from messages to its
items. `read` takes untrusted JSON: a value of the wrong type reads as an empty one.
"""
