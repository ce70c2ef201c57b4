"""What the Compact screen works on: a session's draft, and each strategy's version of it."""
